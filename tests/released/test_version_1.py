"""Files that a released version stored must open unchanged. Never regenerate v1/."""

import shutil
from pathlib import Path

import pytest

from cpmi_fairseq import Summarizer
from cpmi_fairseq.detection.records import read_detections
from cpmi_fairseq.files.results import read_results

STORED = Path(__file__).with_name("v1")


def test_models_and_settings_give_the_stored_result():
    (stored,) = read_results(STORED / "results.jsonl")
    summarizer = Summarizer.load(
        STORED / "summarizer", STORED / "lm", preset=STORED / "settings.json"
    )
    (record,) = summarizer.summarize([stored.document])
    assert (record.tokens, record.gated) == (stored.tokens, stored.gated)
    assert record.score == pytest.approx(stored.score, abs=1e-4)


def test_a_stored_run_resumes(run_cpmi, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "v1"))
    flags = "--model summarizer --lm lm --preset settings.json -o results.jsonl"
    assert "nothing left" in run_cpmi("summarize", "input.jsonl", *flags.split()).err


def test_detections_gain_the_verdicts_that_follow_from_their_words():
    (found,) = read_detections(STORED / "detections.jsonl")
    assert (found.words, found.flagged) == (["the", "river"], [False, True])
    (sentence,) = found.sentences
    assert (found.supported, sentence.supported, sentence.risk) == (False, False, found.risk)
    assert [word.text for word in sentence.unsupported] == ["river"]
