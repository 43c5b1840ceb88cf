"""CpmiLogitsProcessor inside transformers' `generate`."""

from itertools import pairwise

import pytest
import torch

from cpmi_fairseq import CpmiError, CpmiLogitsProcessor, Summarizer
from tests.families.conftest import inputs_of, uncached_logprobs
from tests.tiny_models import sentences

DOCUMENTS = sentences(4, seed=5, shortest=4)
PROMPT = "Text: {document}\nGist:"


@pytest.mark.parametrize("name", ["flan", "mbart", "llama", "gpt2"])
@pytest.mark.parametrize(
    "options",
    [{"lambda_": 0.5, "tau": 2.5}, {"preset": "adacad"}, {"name_penalty": 2, "keyword_tokens": 3}],
)
def test_greedy_search_agrees_with_the_command(family, name, options):
    saved = family(name)
    options = {"prompt": PROMPT, "beam": 1, "min_len": 3, "max_len": 12, **options}
    expected = Summarizer.load(saved.folder, verify=False, **options).summarize(DOCUMENTS)
    rule = CpmiLogitsProcessor(saved.model, saved.tokenizer, DOCUMENTS, **options)
    assert torch.equal(rule.inputs["input_ids"], inputs_of(saved, PROMPT, DOCUMENTS).input_ids)
    for _ in range(2):  # A second call begins anew.
        found = rule.trace(saved.model.generate(**rule.inputs, logits_processor=[rule]))
        for ours, theirs in zip(found, expected, strict=True):
            assert (ours.summary, ours.gated) == (theirs.summary, theirs.gated)
            assert ours.score[:-1] == pytest.approx(theirs.score[:-1], abs=1e-3)


@pytest.mark.parametrize("name", ["t5", "llama"])
def test_beam_scores_follow_the_rule_whatever_generate_masks(family, name):
    saved, lambda_, tau = family(name), 0.4, 2.5
    rule = CpmiLogitsProcessor(
        saved.model, saved.tokenizer, DOCUMENTS, prompt=PROMPT, lambda_=lambda_, tau=tau
    )
    output = saved.model.generate(
        **inputs_of(saved, PROMPT, DOCUMENTS),
        logits_processor=[rule],
        num_beams=3,
        num_return_sequences=2,
        min_new_tokens=8,
        max_new_tokens=8,
        no_repeat_ngram_size=1 if name == "t5" else 2,
        length_penalty=0.0,
        return_dict_in_generate=True,
        output_scores=True,
    )
    for row, (total, record) in enumerate(
        zip(output.sequences_scores, rule.trace(output), strict=True)
    ):
        tokens = output.sequences[row, -8:].tolist()
        log_p, log_q = (
            uncached_logprobs(saved, PROMPT, x, tokens) for x in (DOCUMENTS[row // 2], "")
        )
        gate = torch.special.entr(log_p.exp()).sum(dim=1, keepdim=True) >= tau
        expected = (log_p - lambda_ * gate * log_q)[range(8), tokens]
        assert float(total) == pytest.approx(float(expected.sum()), abs=1e-3)
        assert record.score[:8] == pytest.approx(expected.tolist(), abs=1e-3)
        assert record.unfinished and record.document == DOCUMENTS[row // 2]


def test_sampling_draws_from_the_rules_distribution(family):
    saved, lm = family("llama"), family("qwen3", seed=1)
    rule = CpmiLogitsProcessor(
        saved.model, saved.tokenizer, DOCUMENTS, prompt=PROMPT, lm=lm.model, lambda_=0.3, tau=0
    )
    torch.manual_seed(0)
    options = {"do_sample": True, "top_k": 0, "num_return_sequences": 2, "min_new_tokens": 5}
    output = saved.model.generate(
        **rule.inputs,
        **options,
        logits_processor=[rule],
        max_new_tokens=5,
        return_dict_in_generate=True,
        output_scores=True,
    )
    for row, tokens in enumerate(output.sequences[:, -5:].tolist()):
        with torch.no_grad():
            logits = lm.model(torch.tensor([[lm.tokenizer.bos_token_id, *tokens[:-1]]])).logits
        expected = (
            uncached_logprobs(saved, PROMPT, DOCUMENTS[row // 2], tokens)[-1] - 0.3 * logits[0, -1]
        )
        found = output.scores[-1][row]
        allowed = found.isfinite()
        assert torch.allclose(found[allowed].softmax(0), expected[allowed].softmax(0), atol=1e-4)


def test_the_prior_reads_each_token_once_and_the_model_is_left_alone(family):
    saved, lm, fed = family("llama"), family("qwen3", seed=1), []
    hook = lm.model.model.embed_tokens.register_forward_hook(
        lambda _, x, y: fed.append(x[0].size(1))
    )
    hooks = len(saved.model._forward_hooks)
    rule = CpmiLogitsProcessor(saved.model, saved.tokenizer, DOCUMENTS, lm=lm.model, tau=0)
    options = {"num_beams": 2, "min_new_tokens": 9, "max_new_tokens": 9}
    saved.model.generate(**rule.inputs, logits_processor=[rule], **options)
    hook.remove()
    del rule
    assert fed == [1] * 9
    assert len(saved.model._forward_hooks) <= hooks


@pytest.mark.parametrize("own", [{}, {"no_repeat_ngram_size": 2}], ids=["typed", "the model's"])
def test_blocking_counts_the_summary_and_not_a_causal_prompt(family, own):
    saved = family("gpt2", **own)
    options = {"lambda_": 0, "min_len": 20, "max_len": 20}
    options |= {} if own else {"no_repeat_ngram_size": 2}
    summarizer = Summarizer.load(saved.folder, verify=False, **options)
    # These documents hold much of what the model likes to write.
    documents = [" ".join(each.summary for each in summarizer.summarize(DOCUMENTS))]
    rule = CpmiLogitsProcessor(saved.model, saved.tokenizer, documents, **options)
    sequences = saved.model.generate(**rule.inputs, logits_processor=[rule])
    assert rule.trace(sequences)[0].tokens == summarizer.summarize(documents)[0].tokens
    prompt, summary = (set(pairwise(ids.tolist())) for ids in sequences[0].tensor_split([-20]))
    assert len(summary) == 19 and summary & prompt


@pytest.mark.parametrize("way", ["assistant_model", "prompt_lookup_num_tokens", "guidance_scale"])
def test_several_passes_or_tokens_a_step_are_refused(family, way):
    saved = family("llama")
    option = {way: family("llama", seed=1).model if way == "assistant_model" else 3}
    rule = CpmiLogitsProcessor(saved.model, saved.tokenizer, DOCUMENTS[0], tau=0, max_len=40)
    expected = saved.model.generate(**rule.inputs, logits_processor=[rule])
    with pytest.raises(CpmiError, match="one pass of its own model for each step"):
        saved.model.generate(**rule.inputs, logits_processor=[rule], **option)
    assert torch.equal(saved.model.generate(**rule.inputs, logits_processor=[rule]), expected)


def test_what_it_cannot_do_is_refused(family):
    saved = family("t5")
    with pytest.raises(CpmiError, match="risk_model acts on finished summaries"):
        CpmiLogitsProcessor(saved.model, saved.tokenizer, DOCUMENTS, preset="verified")
    rule = CpmiLogitsProcessor(saved.model, saved.tokenizer, DOCUMENTS[:3])
    with pytest.raises(CpmiError, match="4 rows for 3 documents"):
        saved.model.generate(**inputs_of(saved, PROMPT, DOCUMENTS), logits_processor=[rule])
