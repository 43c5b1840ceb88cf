"""Converted models against Hugging Face's own log-probabilities."""

import json
import shutil

import pytest
import torch
import transformers

from cpmi_fairseq import CpmiError, Summarizer
from cpmi_fairseq.checkpoints.convert import converted
from tests.fairseq_tools import ROOT
from tests.tiny_models import save_bart, save_gpt2, sentences

DOCUMENT, SUMMARY = sentences(1, shortest=60, longest=60)[0], sentences(1, seed=1, shortest=9)[0]
SHAPES = {
    "bart-large-cnn": {},
    "bart-large-xsum": {"generation": {"num_beams": 6, "min_length": 11, "max_length": 62}},
    "distilbart-12-3": {"encoder_layers": 4, "decoder_layers": 1},
    "scaled": {"scale_embedding": True, "activation_function": "relu"},
}


@torch.no_grad()
def bart_logprobs(name, document, summary):
    model = transformers.BartForConditionalGeneration.from_pretrained(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    start = [2, 0] if model.generation_config.forced_bos_token_id == 0 else [2]
    target = [*tokenizer(summary, add_special_tokens=False).input_ids, 2]
    source = tokenizer(" ".join(document.split()), return_tensors="pt").input_ids
    logits = model(source, decoder_input_ids=torch.tensor([start + target[:-1]])).logits[0]
    return logits[-len(target) :].log_softmax(dim=1)[range(len(target)), target].tolist()


@torch.no_grad()
def gpt2_logprobs(name, summary):
    model = transformers.GPT2LMHeadModel.from_pretrained(name)
    end = model.config.eos_token_id
    target = [*transformers.AutoTokenizer.from_pretrained(name)(summary).input_ids, end]
    logits = model(torch.tensor([[end, *target[:-1]]])).logits[0]
    return logits.log_softmax(dim=1)[range(len(target)), target].tolist()


@pytest.mark.parametrize("tuned", [True, False])
@pytest.mark.parametrize("shape", SHAPES)
def test_small_models_of_each_shape(tiny_hf, tmp_path, shape, tuned):
    folder = save_bart(tmp_path / "bart", **SHAPES[shape])
    (record,) = Summarizer.load(folder, tiny_hf.lm, tuned=tuned).score([DOCUMENT], [SUMMARY])
    assert record.logprob == pytest.approx(bart_logprobs(folder, DOCUMENT, SUMMARY), abs=1e-3)
    assert record.lm_logprob == pytest.approx(gpt2_logprobs(tiny_hf.lm, SUMMARY), abs=1e-3)


def test_the_default_pair(hub_model):
    model, lm = hub_model("facebook/bart-large-cnn"), hub_model("openai-community/gpt2")
    article = (ROOT / "examples" / "article.txt").read_text(encoding="utf-8")
    summary = "The island's ferry will be replaced by a £4.2m boat with batteries."
    summarizer = Summarizer.load(verify=False)
    own = {"beam": 4, "min_len": 54, "max_len": 139, "no_repeat_ngram_size": 3}
    assert summarizer.settings == summarizer.settings.updated(own)
    assert (summarizer.settings.lambda_, summarizer.settings.tau) == (0.065602, 3.5987)
    (record,) = summarizer.score([article], [summary])
    assert record.logprob == pytest.approx(bart_logprobs(model, article, summary), abs=1e-3)
    assert record.lm_logprob == pytest.approx(gpt2_logprobs(lm, summary), abs=1e-3)


def test_greedy_search_with_the_models_own_limits_is_hugging_faces(tiny_hf):
    model = transformers.BartForConditionalGeneration.from_pretrained(tiny_hf.model)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_hf.model)
    never = [1, 3, model.config.vocab_size - 1]
    documents = sentences(6)
    records = Summarizer.load(tiny_hf.model, None, lambda_=0, beam=1).summarize(documents)
    for document, record in zip(documents, records, strict=True):
        source = tokenizer(document, return_tensors="pt")
        ids = model.generate(**source, num_beams=1, suppress_tokens=never)[0]
        assert record.tokens == tokenizer.convert_ids_to_tokens(ids[2:])


def test_weights_saved_by_torch(tiny_hf, tmp_path):
    folder = shutil.copytree(tiny_hf.model, tmp_path / "bart")
    weights = transformers.BartForConditionalGeneration.from_pretrained(folder).state_dict()
    torch.save(weights, folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    (record,) = Summarizer.load(folder, None, lambda_=0).score([DOCUMENT], [SUMMARY])
    expected = bart_logprobs(tiny_hf.model, DOCUMENT, SUMMARY)
    assert record.logprob == pytest.approx(expected, abs=1e-3)


def test_every_unsupported_setting_is_named_at_once(tmp_path, run_cpmi):
    folder = save_bart(tmp_path / "bart", {"forced_bos_token_id": 7}, activation_function="silu")
    done = run_cpmi("convert", folder, "-o", tmp_path / "out")
    assert done.code == 2 and "silu" in done.err and "forced first token" in done.err
    assert not (tmp_path / "out").exists()


def test_another_family_is_refused(tmp_path, run_cpmi):
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "t5"}))
    assert "is a t5 model" in run_cpmi("convert", tmp_path, "-o", tmp_path / "out").err


def test_an_interrupted_conversion_is_never_loaded(tmp_path, monkeypatch):
    folder = save_bart(tmp_path / "bart")

    def die(self, scratch):
        (scratch / "model.pt").write_bytes(b"half")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(converted.Converted, "write", die)
        Summarizer.load(folder, None, lambda_=0)
    assert Summarizer.load(folder, None, lambda_=0).summarize([DOCUMENT])[0].tokens


def test_a_changed_folder_is_converted_again(tiny_pair, tmp_path):
    scores = []
    for seed in (0, 1):
        lm = save_gpt2(tmp_path / "lm", seed)
        scores += Summarizer.load(tiny_pair.model, lm).score([DOCUMENT], [SUMMARY])
    assert scores[0].lm_logprob != scores[1].lm_logprob


def test_the_two_models_cannot_be_swapped(tiny_pair):
    with pytest.raises(CpmiError, match="is a language model"):
        Summarizer.load(tiny_pair.lm, tiny_pair.model)
    with pytest.raises(CpmiError, match="is a summarizer"):
        Summarizer.load(tiny_pair.model, tiny_pair.model)
