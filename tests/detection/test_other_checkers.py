"""Random models of each checker's shape get the input that its authors' code builds."""

import shutil

import pytest
import torch
import transformers

from cpmi_fairseq import CpmiError, Detector
from cpmi_fairseq.metrics.checkers.loading import load_checker

SOURCE, CLAIM = "The river bridge will close.", "The school will open."


@torch.no_grad()
def test_lettucedetect_reads_the_source_inside_its_prompt(save_bert, tmp_path):
    saved = save_bert(["LABEL_0", "LABEL_1"], transformers.BertForTokenClassification, 256)
    folder = shutil.copytree(saved, tmp_path / "lettucedect-base")
    prompt = f"Summarize the following text:\npassage 1: {SOURCE}\noutput:"
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(prompt, CLAIM, return_tensors="pt")
    by_token = transformers.BertForTokenClassification.from_pretrained(folder)(**inputs).logits[0]
    expected = by_token.softmax(1)[inputs.token_type_ids[0] == 1, 1][:-1].max().item()
    assert Detector.load(folder).check(SOURCE, CLAIM).risk == pytest.approx(expected, abs=2e-4)
    assert Detector.load(saved).check(SOURCE, CLAIM).risk != pytest.approx(expected, abs=2e-4)


@torch.no_grad()
def test_minicheck_reads_a_chunk_and_the_claim_round_an_end_token(hub_model, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(hub_model("google/flan-t5-small"))
    torch.manual_seed(0)
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
    config = transformers.T5Config(decoder_start_token_id=0, **sizes)
    model, folder = transformers.T5ForConditionalGeneration(config).eval(), tmp_path / "MiniCheck"
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    inputs = tokenizer(f"predict: {SOURCE}</s>{CLAIM}", return_tensors="pt")
    logits = model(**inputs, decoder_input_ids=torch.tensor([[0]])).logits[0, 0]
    found = Detector.load(folder).check(SOURCE, CLAIM)
    assert found.probability == pytest.approx([float(logits[[3, 209]].softmax(0)[0])] * 4, abs=1e-4)
    assert found.sentences[0].evidence == []


def test_an_instruction_model_is_asked_yes_or_no(hub_model):
    detector = Detector.load(hub_model("google/flan-t5-base"))
    true, false = detector.check(SOURCE, "The bridge is closing. Oslo won the cup.").sentences
    assert true.supported and not false.supported


@torch.no_grad()
def test_a_sequence_classifier_rates_each_sentence(save_bert):
    folder = save_bert(["CORRECT", "INCORRECT"])
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(SOURCE, CLAIM, return_tensors="pt")
    logits = transformers.BertForSequenceClassification.from_pretrained(folder)(**inputs).logits
    found = load_checker(folder).check(SOURCE, CLAIM)
    assert found.risk == pytest.approx(logits[0].softmax(0)[1].item(), abs=2e-4)
    with pytest.raises(CpmiError, match="is no detector"):
        Detector.load(folder)
