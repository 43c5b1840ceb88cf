"""Every family against transformers' own `generate` and uncached logits."""

from statistics import fmean

import pytest
import torch
import transformers

from cpmi_fairseq import Summarizer
from cpmi_fairseq.core.presets import PRESETS
from tests.conftest import ROOT
from tests.families.conftest import FAMILIES, inputs_of, text_only, uncached_logprobs
from tests.tiny_models import sentences

DOCUMENTS = sentences(5, seed=3, shortest=4)
STEPPERS = [(name, True) for name in FAMILIES] + [("flan", False), ("llama", False)]


def ids_of(saved, record):
    return saved.tokenizer.convert_tokens_to_ids(record.tokens)


@pytest.mark.parametrize(("name", "tuned"), STEPPERS)
def test_greedy_tokens_are_those_of_generate(family, name, tuned):
    saved = family(name)
    summarizer = Summarizer.load(saved.folder, tuned=tuned, lambda_=0, beam=1, max_len=30)
    skip = 2 if name == "mbart" else 1
    for record in summarizer.summarize(DOCUMENTS):
        inputs = inputs_of(saved, summarizer.settings.prompt, [record.document])
        written = saved.model.generate(
            **inputs,
            max_new_tokens=29 + skip,
            min_new_tokens=skip,
            logits_processor=[text_only(saved)],
        )[0, inputs.input_ids.size(1) if saved.is_causal else skip :].tolist()
        assert ids_of(saved, record)[:30] == written


@pytest.mark.parametrize(("name", "tuned"), STEPPERS)
def test_a_batch_follows_the_rule_and_equals_decoding_alone(family, name, tuned):
    saved = family(name)
    summarizer = Summarizer.load(saved.folder, tuned=tuned, lambda_=0.4, beam=3, max_len=12)
    tau = fmean(each for r in summarizer.summarize(DOCUMENTS, tau=0) for each in r.entropy)
    prompt, gates = summarizer.settings.prompt, set()
    for record in summarizer.summarize(DOCUMENTS, tau=tau):
        assert record.settings["prior"] == "self"
        assert record.tokens == summarizer.summarize([record.document], tau=tau)[0].tokens
        tokens = ids_of(saved, record)
        log_p, log_q = (uncached_logprobs(saved, prompt, x, tokens) for x in (record.document, ""))
        entropy = torch.special.entr(log_p.exp()).sum(dim=1)
        scores = log_p - 0.4 * (entropy >= tau)[:, None] * log_q
        assert record.entropy == pytest.approx(entropy.tolist(), abs=1e-3)
        assert record.logprob == pytest.approx(log_p[range(len(tokens)), tokens].tolist(), abs=1e-3)
        assert record.score == pytest.approx(scores[range(len(tokens)), tokens].tolist(), abs=1e-3)
        gates.update(record.gated)
    assert gates == {True, False}


@pytest.mark.parametrize("name", ["t5", "mbart", "llama", "gemma"])
def test_scores_of_a_given_summary(family, name):
    saved = family(name)
    summarizer = Summarizer.load(saved.folder, verify=False)
    (record,) = summarizer.score(DOCUMENTS[:1], DOCUMENTS[1:2])
    tokens, prompt = ids_of(saved, record), summarizer.settings.prompt
    assert saved.tokenizer.decode(tokens, skip_special_tokens=True) == DOCUMENTS[1]
    for found, document in ((record.logprob, DOCUMENTS[0]), (record.lm_logprob, "")):
        expected = uncached_logprobs(saved, prompt, document, tokens)[range(len(tokens)), tokens]
        assert found == pytest.approx(expected.tolist(), abs=1e-3)


@pytest.mark.parametrize("name", ["flan", "pegasus", "led", "qwen2", "gemma", "gpt2"])
@pytest.mark.parametrize("precision", ["int8", "bf16"])
def test_lower_precisions_stay_near_fp32(family, name, precision):
    if precision == "bf16" and not torch.cpu._is_avx512_bf16_supported():
        pytest.skip("this processor has no bf16")
    exact, rounded = (
        Summarizer.load(family(name).folder, precision=each, max_len=5, verify=False)
        for each in ("fp32", precision)
    )
    scores = (each.score(DOCUMENTS[:1], DOCUMENTS[1:2])[0].logprob for each in (exact, rounded))
    assert 0 < (torch.tensor(next(scores)) - torch.tensor(next(scores))).abs().mean() < 0.3
    assert all(len(record.tokens) > 1 for record in rounded.summarize(DOCUMENTS, beam=2))


@pytest.mark.parametrize("name", ["flan", "mbart", "llama"])
def test_every_preset_that_needs_no_detector_runs(family, name):
    summarizer = Summarizer.load(family(name).folder, max_len=6, beam=2, verify=False)
    options = {"tau": 0.0}
    presets = [name for name in PRESETS if name != "verified"]
    scores = {
        preset: tuple(summarizer.summarize(DOCUMENTS[:1], preset=preset, **options)[0].score)
        for preset in presets
    }
    assert len(set(scores.values())) == len(presets) - 1  # At τ = 0, paper is pmi.


@pytest.mark.parametrize("summarizer_name", ["llama", "pegasus"])
def test_a_named_prior_gives_its_own_log_probabilities(family, summarizer_name):
    saved, lm = family(summarizer_name), family("qwen3", seed=1)
    summarizer = Summarizer.load(saved.folder, lm.folder, tau=0, lambda_=0.5, beam=2, max_len=8)
    (record,) = summarizer.summarize(DOCUMENTS[:1])
    tokens = ids_of(saved, record)[:-1]
    with torch.no_grad():
        logits = lm.model(torch.tensor([[lm.tokenizer.bos_token_id, *tokens[:-1]]])).logits[0]
    expected = -0.5 * logits.log_softmax(dim=1)[range(len(tokens)), tokens]
    bonus = torch.tensor(record.score) - torch.tensor(record.logprob)
    assert bonus[:-1].tolist() == pytest.approx(expected.tolist(), abs=1e-3)
    assert record.settings["lm"] == str(lm.folder)


@pytest.mark.parametrize("name", ["google-t5/t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct"])
def test_real_models(hub_model, name):
    article = (ROOT / "examples" / "article.txt").read_text(encoding="utf-8")[:600]
    summarizer = Summarizer.load(hub_model(name), lambda_=0, beam=1, max_len=15)
    (record,) = summarizer.summarize([article])
    assert len(record.settings["model_revision"]) == 40
    is_causal = "Smol" in name
    auto = transformers.AutoModelForCausalLM if is_causal else transformers.AutoModelForSeq2SeqLM
    model = auto.from_pretrained(name, dtype=torch.float32)
    saved = type("Saved", (), {"tokenizer": transformers.AutoTokenizer.from_pretrained(name)})
    output = model.generate(
        **inputs_of(saved, summarizer.settings.prompt, [article]),
        max_new_tokens=15,
        output_logits=True,
        return_dict_in_generate=True,
    )
    tokens = output.sequences[0, -len(output.logits) :]
    assert ids_of(saved, record)[: len(tokens)] == tokens.tolist()
    expected = torch.cat(output.logits).log_softmax(dim=1)[range(len(tokens)), tokens]
    assert record.logprob[: len(tokens)] == pytest.approx(expected.tolist(), abs=1e-3)
