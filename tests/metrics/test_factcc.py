"""A random model in the layout that pytorch_transformers 1.0 gave FactCC's checkpoint."""

import json
import os

import pytest
import torch
import transformers

from cpmi_fairseq import CpmiError
from cpmi_fairseq.metrics.checkers.judge import Judge

SOURCE, CLAIM = "The River Bridge will close after the storm.", "The café will open."
CONFIG = {
    "finetuning_task": "factcc_generated",
    "hidden_act": "gelu",
    "hidden_size": 16,
    "initializer_range": 0.3,
    "intermediate_size": 16,
    "layer_norm_eps": 1e-12,
    "max_position_embeddings": 512,
    "num_attention_heads": 2,
    "num_hidden_layers": 1,
    "num_labels": 2,
    "output_attentions": False,
    "output_hidden_states": False,
    "torchscript": False,
    "type_vocab_size": 2,
    "vocab_size": 30522,
}


class RunsCode:
    def __init__(self, folder):
        self.folder = str(folder)

    def __reduce__(self):
        return os.mkdir, (self.folder,)


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    return transformers.BertForSequenceClassification(transformers.BertConfig(**CONFIG)).eval()


@pytest.fixture(scope="module")
def tokenizer(hub_model):
    name = hub_model("google-bert/bert-base-uncased", "vocab.txt")
    return transformers.AutoTokenizer.from_pretrained(name)


@pytest.fixture
def checkpoint(network, tokenizer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkpoint")
    (folder / "config.json").write_text(json.dumps(CONFIG))
    old_format = {"_use_new_zipfile_serialization": False}
    torch.save(network.state_dict(), folder / "pytorch_model.bin", **old_format)
    torch.save(RunsCode(folder / "ran"), folder / "training_args.bin", **old_format)
    return folder


def probability_of_correct(network, tokenizer, source, claim):
    """[CLS] source [SEP] claim [SEP] in 512 tokens, the source cut at its end. Class 0."""
    second = [*tokenizer.tokenize(claim), "[SEP]"]
    first = ["[CLS]", *tokenizer.tokenize(source)[: 510 - len(second)], "[SEP]"]
    ids = torch.tensor([tokenizer.convert_tokens_to_ids(first + second)])
    segments = torch.tensor([[0] * len(first) + [1] * len(second)])
    with torch.no_grad():
        return float(network(ids, token_type_ids=segments).logits[0].softmax(0)[0])


def test_it_loads_as_a_judge(checkpoint, network, tokenizer):
    judge = Judge.load(str(checkpoint))
    expected = probability_of_correct(network, tokenizer, SOURCE, CLAIM)
    assert judge.consistency(SOURCE, CLAIM) == pytest.approx([expected], abs=1e-5)
    assert not (checkpoint / "ran").exists()


def test_its_own_cut_reads_512_tokens(checkpoint, network, tokenizer, run_cpmi, write_jsonl):
    source = " ".join(f"Stall {n} sells fruit." for n in range(200))
    results = write_jsonl([{"document": source, "summary": CLAIM}])
    flags = ("--metrics", "consistency", "--judge", checkpoint, "--judge-cut", "--format", "json")
    found = json.loads(run_cpmi("evaluate", results, *flags).out)["metrics"]
    row = found["consistency_probability"]
    expected = probability_of_correct(network, tokenizer, source, CLAIM)
    assert row["systems"]["input"]["mean"] == pytest.approx(expected, abs=1e-5)
    assert "cut:512" in row["signature"]


def test_another_old_bert_is_not_taken_for_factcc(checkpoint):
    (checkpoint / "config.json").write_text(json.dumps(CONFIG | {"finetuning_task": "mrpc"}))
    with pytest.raises(CpmiError, match="cannot tell which label"):
        Judge.load(str(checkpoint))


def test_code_among_its_weights_is_not_run(checkpoint):
    torch.save({"weight": RunsCode(checkpoint / "ran")}, checkpoint / "pytorch_model.bin")
    with pytest.raises(CpmiError, match="cannot be read"):
        Judge.load(str(checkpoint))
    assert not (checkpoint / "ran").exists()
