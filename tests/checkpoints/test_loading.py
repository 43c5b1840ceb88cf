"""Native checkpoints load as they are, and never run code."""

import shutil
from argparse import Namespace
from pathlib import Path

import pytest
import torch
from fairseq import checkpoint_utils

from cpmi_fairseq import CpmiError, Summarizer
from tests.fairseq_tools import PLUGIN, hypotheses, run_here
from tests.tiny_models import sentences


@pytest.fixture
def copied(tiny_pair, tmp_path):
    folder = shutil.copytree(tiny_pair.model, tmp_path / "model")
    return folder, torch.load(folder / "model.pt", weights_only=True)


def test_the_layout_of_the_released_barts(copied, tmp_path):
    folder, state = copied
    (folder / "cpmi.json").unlink()
    documents, settings = sentences(3), {"lambda_": 0, "max_len": 6}
    expected = Summarizer.load(folder, None, **settings).summarize(documents)

    flags = {"data": "/gone", "source_lang": "source", "target_lang": "target", "optimizer": "adam"}
    flags.update(criterion="label_smoothed_cross_entropy", lr_scheduler="polynomial_decay")
    args = Namespace(**{**vars(state.pop("cfg")["model"]), **flags, "min_lr": -1, "lr": [3e-5]})
    del args._name, state["model"]["decoder.output_projection.weight"]
    state["model"] = {name: weight.clone() for name, weight in state["model"].items()}
    torch.save({**state, "args": args}, folder / "model.pt", _use_new_zipfile_serialization=False)
    for side in ("source", "target"):
        shutil.copy(folder / "dict.txt", folder / f"dict.{side}.txt")
    (folder / "dict.txt").unlink()

    got = Summarizer.load(folder / "model.pt", None, **settings).summarize(documents)
    assert [(r.tokens, r.score) for r in got] == [(r.tokens, r.score) for r in expected]
    (tmp_path / "typed").write_text("\n".join(documents))
    typed = ("--input", tmp_path / "typed", "--bpe", "gpt2", "--max-len-b", 6, "--unkpen", 100)
    printed = run_here("interactive", folder, *PLUGIN, "--path", folder / "model.pt", *typed)
    assert hypotheses(printed)[2][0].text.strip() == expected[2].summary != ""


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_pickled_call_is_refused(copied, tmp_path):
    folder, state = copied
    torch.save({**state, "extra": Touch(tmp_path / "ran")}, folder / "model.pt")
    with pytest.raises(CpmiError, match="loads safely"):
        Summarizer.load(folder, None, lambda_=0)
    with pytest.raises(Exception, match="Weights only"):
        checkpoint_utils.load_checkpoint_to_cpu(str(folder / "model.pt"))
    assert not (tmp_path / "ran").exists()


def test_a_config_string_is_never_evaluated(copied, tmp_path):
    folder, state = copied
    args = state["cfg"]["model"]
    args.share_all_embeddings = False
    args.adaptive_softmax_cutoff = f"open({str(tmp_path / 'ran')!r}, 'w') and [100]"
    torch.save(state, folder / "model.pt")
    with pytest.raises(CpmiError, match="refusing to run"):
        Summarizer.load(folder, None, lambda_=0)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("model.pt", b"PK half", "damaged"),
        ("dict.txt", b"a 1\n", "cannot build its model"),
        ("cpmi.json", b'{"format": "cpmi-model", "version": 99}', "99"),
    ],
)
def test_a_damaged_folder_gets_one_line(copied, name, content, cause):
    (copied[0] / name).write_bytes(content)
    with pytest.raises(CpmiError, match=cause):
        Summarizer.load(copied[0], None, lambda_=0)


def test_an_lm_with_two_entries_swapped_is_refused(tiny_pair, tmp_path):
    lm = shutil.copytree(tiny_pair.lm, tmp_path / "lm")
    entries = (lm / "dict.txt").read_text().splitlines(keepends=True)
    entries[10], entries[20] = entries[20], entries[10]
    (lm / "dict.txt").write_text("".join(entries))
    with pytest.raises(CpmiError, match="index 14"):
        Summarizer.load(tiny_pair.model, lm)
