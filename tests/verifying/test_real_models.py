"""`verified` and `repair` with the real detector and a real summarizer."""

import json

import pytest

from cpmi_fairseq import Summarizer
from tests.conftest import ROOT
from tests.stand_ins import load_instead

ARTICLE = (ROOT / "examples" / "coins.txt").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def accurate(load_tier):
    return load_tier("accurate")


@pytest.fixture(autouse=True)
def loaded_once(accurate, monkeypatch):
    load_instead(monkeypatch, accurate)


def test_verified_takes_out_the_county_that_the_model_invents(accurate, hub_model):
    summarizer = Summarizer.load(hub_model("google/flan-t5-base"), preset="verified")
    (record,) = summarizer.summarize([ARTICLE])
    assert "Hampshire" in record.original and "Hampshire" not in ARTICLE + record.summary
    assert "coins" in record.summary and record.sentences[0]["evidence"]
    assert accurate.check(ARTICLE, record.summary).supported


def test_repair_keeps_what_is_true_and_loses_what_is_not(run_cpmi, write_jsonl, hub_model):
    true = "Work stopped for three weeks."
    summary = f"Builders found 412 silver coins in Glasgow. {true} The mayor sold them to a bank."
    rows = write_jsonl([{"document": ARTICLE, "summary": summary}])
    record = json.loads(run_cpmi("repair", rows, "--model", hub_model("google/flan-t5-small")).out)
    assert record["summary"].startswith(f"Builders found 412 silver coins. {true}")
    assert "mayor" not in record["summary"] and "@" in record["risk_by"]
