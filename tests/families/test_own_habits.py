"""What a model has learnt, or sets for itself, against transformers' `generate`."""

import json
from datetime import datetime

import pytest
import torch
import transformers
from huggingface_hub import errors

from cpmi_fairseq import CpmiError, CpmiLogitsProcessor, Summarizer
from cpmi_fairseq.checkpoints.prompts import CHAT_PROMPT
from cpmi_fairseq.engine.transformers_choice import make_transformers_stepper
from tests.families.conftest import BOS, CHAT, LANGUAGE, inputs_of, save_family, text_only
from tests.tiny_models import save_bart, sentences

DOCUMENTS = sentences(3, seed=3, shortest=4)


def teach_an_opening(model, tokenizer, marker):
    labels = torch.tensor([[marker, *tokenizer.encode("No way", add_special_tokens=False)]] * 4)
    labels = torch.nn.functional.pad(labels, (0, 1), value=tokenizer.eos_token_id)
    inputs = tokenizer(sentences(4), padding=True, return_tensors="pt")
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for _ in range(60):
        optimizer.zero_grad()
        model(**inputs, labels=labels).loss.backward()
        optimizer.step()


@pytest.mark.parametrize(("name", "marker"), [("led", BOS), ("t5", LANGUAGE), ("bart", 0)])
def test_a_first_marker_that_is_learnt_and_not_forced(tmp_path, name, marker):
    if name == "bart":
        save_bart(tmp_path, {}, init_std=0.02, forced_eos_token_id=None)
    else:
        save_family(tmp_path, name, config={"init_std": 0.02})
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(tmp_path)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    teach_an_opening(model, tokenizer, marker)
    model.save_pretrained(tmp_path)
    options = {"prompt": "{document}", "tau": 0, "beam": 1, "max_len": 10}
    rule = CpmiLogitsProcessor(model, tokenizer, DOCUMENTS, lm="self", **options)
    expected = model.generate(**rule.inputs, output_logits=True, return_dict_in_generate=True)
    assert expected.sequences[:, 1].tolist() == [marker] * 3
    found = model.generate(**rule.inputs, logits_processor=[rule])
    assert torch.equal(found, expected.sequences)
    summarizer = Summarizer.load(tmp_path, "self", **options)
    scored = summarizer.score(DOCUMENTS, ["No way"] * 3)
    log_p = torch.stack(expected.logits, 1).log_softmax(2).gather(2, found[:, 1:, None])[:, 1:, 0]
    for records in (rule.trace(found), summarizer.summarize(DOCUMENTS), scored):
        assert [record.summary for record in records] == ["No way"] * 3
        assert torch.allclose(torch.tensor([r.logprob for r in records]), log_p, atol=1e-3)


@pytest.mark.parametrize("name", ["llama", "gpt2", "flan", "mbart"])
@pytest.mark.parametrize("beam", [1, 3])
def test_a_repetition_penalty_is_honoured(family, name, beam):
    saved, plain = family(name, repetition_penalty=1.6), family(name)
    options = {"lambda_": 0, "beam": beam, "min_len": 10, "max_len": 10}
    summarizer = Summarizer.load(saved.folder, verify=False, **options)
    records = summarizer.summarize(DOCUMENTS)
    length = 10 + (name == "mbart")
    # The search also scores the end token, so its best need not be the best of ten tokens.
    for record in records:
        best = saved.model.generate(
            **inputs_of(saved, summarizer.settings.prompt, [record.document]),
            logits_processor=[text_only(saved)],
            num_beams=beam,
            num_return_sequences=beam,
            min_new_tokens=length,
            max_new_tokens=length,
        )
        assert saved.tokenizer.convert_tokens_to_ids(record.tokens[:10]) in best[:, -10:].tolist()
    without = Summarizer.load(plain.folder, verify=False, **options).summarize(DOCUMENTS)
    assert [each.tokens for each in records] != [each.tokens for each in without]


def test_the_processor_and_the_command_add_the_rule_to_that_penalty(family):
    saved = family("llama", repetition_penalty=1.6)
    options = {"lambda_": 0.5, "tau": 2.5, "min_len": 10, "max_len": 10}
    rule = CpmiLogitsProcessor(saved.model, saved.tokenizer, DOCUMENTS, **options)
    found = rule.trace(saved.model.generate(**rule.inputs, logits_processor=[rule]))
    expected = Summarizer.load(saved.folder, verify=False, **options).summarize(DOCUMENTS)
    assert [each.summary for each in found] == [each.summary for each in expected]


@torch.no_grad()
def test_the_penalty_sees_the_logits_true_signs_in_int8(tmp_path):
    model = save_family(tmp_path, "llama").model
    model.lm_head.weight += 1
    tokens = torch.arange(10, 30)
    expected = model(tokens[None]).logits[0, -5:].mean(dim=1)
    stepper = make_transformers_stepper(model, "int8", true_logits=True)
    found = stepper.teacher_force(tokens[:-4], tokens[-5:]).mean(dim=1)
    assert (found - expected).abs().mean() < 0.1 * expected.abs().mean()


def test_a_template_gets_the_same_date_on_any_day(tmp_path, monkeypatch):
    saved = save_family(tmp_path, "llama")
    saved.tokenizer.chat_template = "It is {{ strftime_now('%A, %-d %b %Y (%y-%m-%d)') }}. " + CHAT
    saved.tokenizer.save_pretrained(tmp_path)
    results = []
    for day in (datetime(2031, 1, 2), datetime(2024, 7, 26)):
        clock = type("Clock", (), {"now": day.replace})
        monkeypatch.setattr("transformers.utils.chat_template_utils.datetime", clock)
        results.append(Summarizer.load(tmp_path, max_len=5, verify=False).summarize(DOCUMENTS))
    assert results[0] == results[1]
    rule = CpmiLogitsProcessor(saved.model, saved.tokenizer, DOCUMENTS)
    assert torch.equal(rule.inputs["input_ids"], inputs_of(saved, CHAT_PROMPT, DOCUMENTS).input_ids)


def test_a_gated_model_asks_for_a_login(monkeypatch):
    class Gated(errors.GatedRepoError):
        def __init__(self):
            Exception.__init__(self, "401 Client Error")

    def refuse(*args, **kwargs):
        raise OSError("You are trying to access a gated repo.") from Gated()

    monkeypatch.setattr(transformers.AutoConfig, "from_pretrained", refuse)
    with pytest.raises(CpmiError, match=r"someone/gated: is gated; .* `hf auth login`"):
        Summarizer.load("someone/gated")


def test_an_adapter_is_never_skipped_in_silence(tmp_path, monkeypatch):
    monkeypatch.setattr(transformers.utils, "is_peft_available", lambda: False)
    for folder in (save_bart(tmp_path / "bart"), save_family(tmp_path / "t5", "t5").folder):
        (folder / "adapter_config.json").write_text('{"peft_type": "LORA"}')
        with pytest.raises(CpmiError, match="has an adapter, which needs `pip install peft`"):
            Summarizer.load(folder)


def test_scales_of_an_unknown_quantization_are_never_dropped(tmp_path):
    model = save_family(tmp_path, "llama").model
    model.model.layers[0].mlp.up_proj.register_buffer("weight_scale", torch.tensor(3.0))
    model.save_pretrained(tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    config["quantization_config"] = {"quant_method": "unheard of"}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(CpmiError, match="is quantized in a way that transformers cannot read"):
        Summarizer.load(tmp_path)
