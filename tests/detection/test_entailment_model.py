"""A tier's model as we open it, against the same files as transformers opens them."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import safetensors.torch
import torch
import transformers
from hypothesis import example, given, settings
from hypothesis import strategies as st
from transformers.models.deberta_v2.modeling_deberta_v2 import build_relative_position

from cpmi_fairseq import CpmiError
from cpmi_fairseq.detection.entailment_model import EntailmentModel

CPU = torch.device("cpu")


@pytest.fixture
def folder(tiny_nli, tmp_path):
    return Path(shutil.copytree(tiny_nli, tmp_path / "nli"))


@pytest.fixture(scope="module")
def tokenizers(tiny_nli):
    theirs = transformers.AutoTokenizer.from_pretrained(tiny_nli, split_special_tokens=True)
    return EntailmentModel(tiny_nli, None, CPU).tokenizer, theirs


def change(path, **fields):
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


@settings(max_examples=50)
@given(st.text(max_size=30))
@example("the river [SEP] rose [CLS]")
def test_tokens_are_those_of_transformers(tokenizers, text):
    ours, theirs = tokenizers
    assert ours.encode(text).ids == theirs(text).input_ids


def test_a_limit_in_the_tokenizers_file_cuts_no_passage(folder):
    limit = {"max_length": 4, "strategy": "LongestFirst", "stride": 0}
    change(folder / "tokenizer.json", truncation=limit)
    assert len(EntailmentModel(str(folder), None, CPU).tokenizer.encode("river " * 9)) > 9


@pytest.mark.parametrize(("buckets", "farthest"), [(16, 64), (256, 512)])
def test_buckets_are_those_of_transformers(folder, buckets, farthest):
    change(folder / "config.json", position_buckets=buckets, max_position_embeddings=farthest)
    encoder = EntailmentModel(str(folder), None, CPU).encoder("fp32")
    for time in (1, 2, 900):
        sized = torch.empty(time, 1)
        distances = build_relative_position(sized, sized, buckets, farthest)[0]
        assert torch.equal(encoder.buckets(time), (distances + buckets).clamp(0, 2 * buckets - 1))


def without_a_weight(folder):
    tensors = safetensors.torch.load((folder / "model.safetensors").read_bytes())
    del tensors["classifier.bias"]
    safetensors.torch.save_file(tensors, folder / "model.safetensors")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "tokenizer.json").unlink(), "tokenizer.json"),
        (lambda folder: (folder / "model.safetensors").write_text("cut"), "cannot be read"),
        (lambda folder: (folder / "config.json").write_text("[]"), "cannot be read"),
        (lambda folder: change(folder / "config.json", share_att_key=False), "not a DeBERTa-v3"),
        (lambda folder: change(folder / "config.json", id2label={"0": "yes"}), "its labels"),
        (without_a_weight, "classifier.bias"),
    ],
)
def test_a_damaged_model_gets_one_line(folder, damage, message):
    damage(folder)
    with pytest.raises(CpmiError, match=message) as caught:
        EntailmentModel(str(folder), None, CPU).encoder("int8")
    assert "\n" not in str(caught.value)


OPEN_WITHOUT_SOCKETS = """
import os, sys, torch
from cpmi_fairseq.detection.entailment_model import EntailmentModel

sys.addaudithook(lambda event, _: event in ("socket.getaddrinfo", "socket.connect") and os._exit(1))
EntailmentModel("some/model", sys.argv[1], torch.device("cpu"))
"""


def test_a_cached_commit_opens_no_connection(tiny_nli, tmp_path):
    commit = "a" * 40
    shutil.copytree(tiny_nli, tmp_path / "hub/models--some--model/snapshots" / commit)
    environment = {"HF_HOME": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", OPEN_WITHOUT_SOCKETS, commit]
    subprocess.run(command, env=environment, check=True)
