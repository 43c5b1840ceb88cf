"""The torch code that runs on a GPU, and on processors without the compiled kernels."""

import copy

import pytest
import torch

from cpmi_fairseq import Document, Summarizer
from cpmi_fairseq.engine import kernels
from cpmi_fairseq.engine.transformers_choice import make_transformers_stepper
from cpmi_fairseq.engine.tuned import EncoderDecoderStepper
from cpmi_fairseq.writers.writer import Assignment
from tests.families.conftest import uncached_logprobs
from tests.tiny_models import sentences

DOCUMENTS = sentences(5, seed=3, shortest=4)


@pytest.fixture(autouse=True)
def without_kernels(monkeypatch):
    monkeypatch.setattr(kernels, "has_compiled_kernels", lambda: False)


@pytest.mark.parametrize("name", ["t5", "flan", "llama", "qwen3"])
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-4), ("int8", 0.3)])
def test_log_probabilities_are_those_of_transformers(family, name, precision, tolerance):
    saved = family(name)
    summarizer = Summarizer.load(saved.folder, precision=precision, tau=0, beam=3, max_len=12)
    for record in summarizer.summarize(DOCUMENTS):
        tokens = saved.tokenizer.convert_tokens_to_ids(record.tokens)
        log_p = uncached_logprobs(saved, summarizer.settings.prompt, record.document, tokens)
        gaps = log_p[range(len(tokens)), tokens] - torch.tensor(record.logprob)
        assert gaps.abs().mean() < tolerance


def test_the_budget_counts_padding(family, monkeypatch):
    summarizer = Summarizer.load(family("llama").folder, lambda_=0, beam=1, max_len=2)
    models = summarizer._decoders.text_generator(summarizer.settings).models
    texts = [" ".join(DOCUMENTS * 2), *["river"] * 6]
    longest = models.bytes_needed(len(models.source_format.wrap(texts[0]).tokens), 1, 2)
    monkeypatch.setattr("cpmi_fairseq.writers.local.memory_budget", lambda _: 3 * longest)
    batches = summarizer.writer().draft(Assignment(Document("", text)) for text in texts)
    assert [len(batch) for batch in batches] == [3, 4]


def test_a_search_keeps_away_from_cudnns_attention(family, monkeypatch):
    seen, start = [], EncoderDecoderStepper.start

    def noting(*args):
        seen.append(torch.backends.cuda.cudnn_sdp_enabled())
        return start(*args)

    summarizer = Summarizer.load(family("t5").folder, lambda_=0, max_len=2)
    monkeypatch.setattr(EncoderDecoderStepper, "start", noting)
    summarizer.summarize(DOCUMENTS[:1])
    assert seen == [False] and torch.backends.cuda.cudnn_sdp_enabled()


@pytest.mark.parametrize("tuned", [True, False])
@torch.no_grad()
def test_t5_survives_feed_forward_outputs_that_overflow_fp16(family, tuned):
    model = copy.deepcopy(family("flan").model)
    feed, peaks = model.encoder.block[0].layer[-1].DenseReluDense, []
    feed.wo.weight.mul_(50_000)
    hook = feed.register_forward_hook(lambda *args: peaks.append(args[-1].abs().max()))
    source, prefix = torch.arange(10, 30), torch.tensor([0, 12, 13, 14])
    expected = model(source[None], decoder_input_ids=prefix[None]).logits[0].log_softmax(dim=1)
    hook.remove()
    assert peaks[0] > torch.finfo(torch.float16).max
    got = make_transformers_stepper(model, "fp16", tuned).teacher_force(source, prefix)
    assert (got.log_softmax(dim=1) - expected).abs().mean() < 0.05
