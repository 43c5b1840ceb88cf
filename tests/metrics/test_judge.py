import json
import shutil
from pathlib import Path

import pytest
import torch
import transformers

from cpmi_fairseq import CpmiError
from cpmi_fairseq.metrics.checkers.judge import DEFAULT_JUDGE, Judge

SOURCE, CLAIM = "The river bridge will close after the storm.", "The school will open."
FACTCC = ["CORRECT", "INCORRECT"]


def plain_logits(folder, first, second):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    with torch.no_grad():
        return model(**tokenizer(first, second, return_tensors="pt")).logits[0]


@pytest.fixture(scope="module")
def factcc(save_bert):
    return save_bert(FACTCC)


@pytest.mark.parametrize(
    ("labels", "options", "index"),
    [
        (FACTCC, {}, 0),
        (["contradiction", "neutral", "entailment"], {}, 2),
        (["not_entailment", "ENTAILMENT"], {}, 1),
        (["LABEL_0", "LABEL_1"], {"label": "1"}, 1),
        (["bad", "good"], {"label": "good"}, 1),
    ],
)
def test_the_consistent_class_is_read_with_the_source_first(save_bert, labels, options, index):
    folder = save_bert(labels)
    expected = float(plain_logits(folder, SOURCE, CLAIM).softmax(0)[index])
    judge = Judge.load(folder, **options)
    assert judge.consistency(SOURCE, CLAIM) == pytest.approx([expected], abs=1e-4)
    assert f"label:{labels[index]}" in judge.signature


def test_the_order_can_be_turned_round(factcc):
    turned = float(plain_logits(factcc, CLAIM, SOURCE).softmax(0)[0])
    assert Judge.load(factcc, summary_first=True).consistency(SOURCE, CLAIM) == pytest.approx(
        [turned], abs=1e-4
    )
    assert Judge.load(factcc).consistency(SOURCE, CLAIM) != pytest.approx([turned], abs=1e-3)


def test_debertas_own_path_gives_hugging_faces_probability(tiny_nli):
    judge = Judge.load(str(tiny_nli), label=0)
    expected = plain_logits(tiny_nli, "the river will close.", "the school said.").softmax(0)[0]
    found = judge.consistency("the river will close.", "the school said.")
    assert found == pytest.approx([float(expected)], abs=1e-4)


def test_a_single_output_is_a_logit(save_bert):
    folder = save_bert(["LABEL_0"])
    expected = float(plain_logits(folder, SOURCE, CLAIM).sigmoid())
    assert Judge.load(folder).consistency(SOURCE, CLAIM) == pytest.approx([expected], abs=1e-4)


def test_empty_and_unbroken_texts(factcc):
    judge = Judge.load(factcc)
    assert judge.consistency(SOURCE, " ") == []
    for document, summary in [("", CLAIM), ("a," * 200, "b," * 100)]:
        (probability,) = judge.consistency(document, summary)
        assert 0 <= probability <= 1


def test_markers_in_the_text_are_text(factcc):
    judge = Judge.load(factcc)
    assert judge.consistency("the [SEP] river", CLAIM) == judge.consistency(
        "the [ sep ] river", CLAIM
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "cannot tell which label means consistent.*LABEL_0, LABEL_1"),
        ({"label": "fine"}, "has no label 'fine'"),
        ({"precision": "int4"}, "int4"),
        ({"device": "abacus"}, "abacus"),
    ],
)
def test_nothing_is_guessed(save_bert, options, message):
    with pytest.raises(CpmiError, match=message):
        Judge.load(save_bert(["LABEL_0", "LABEL_1"]), **options)


def test_a_model_without_a_trained_head_is_refused(save_bert):
    with pytest.raises(CpmiError, match="weights are missing"):
        Judge.load(save_bert(FACTCC, transformers.BertModel))


def test_a_model_without_its_tokenizer_is_refused(save_bert):
    folder = save_bert(FACTCC)
    Path(folder, "vocab.txt").unlink()
    with pytest.raises(CpmiError, match="tokenizer"):
        Judge.load(folder)


def test_code_in_a_model_folder_is_not_run(factcc, tmp_path):
    folder = shutil.copytree(factcc, tmp_path / "custom")
    config = {"model_type": "custom", "auto_map": {"AutoConfig": "custom.Config"}}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(CpmiError, match="custom"):
        Judge.load(str(folder))
    assert not (tmp_path / "ran").exists()


def test_the_default_judge_reads_past_its_1024_positions(hub_model):
    judge = Judge.load(hub_model(DEFAULT_JUDGE), precision="int8")
    filler = " ".join(f"Stall {n} at the market sells fruit </s> and bread." for n in range(80))
    ending = "The mayor, Ines Duarte, resigned on Friday."
    assert min(judge.consistency(f"{filler} {ending}", "The mayor has resigned.")) >= 0.5
    supported, wrong = judge.consistency(ending, "The mayor resigned. The mayor stayed in office.")
    assert supported > 0.9
    assert wrong < 0.1
    for copied in ("Stall 7 at the market sells fruit </s> and bread.", f"{filler} {ending}"):
        assert min(judge.consistency(f"{filler} {ending}", copied)) >= 0.5
        assert set(judge.consistency(f"{filler} {ending}", copied)) == {1}
