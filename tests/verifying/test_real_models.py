"""`summarize` and `repair` with the real detector and a real summarizer."""

import json

import pytest

from cpmi_fairseq import Repairer, Summarizer
from tests.conftest import ROOT
from tests.stand_ins import load_instead

ARTICLE = (ROOT / "examples" / "coins.txt").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def accurate(load_tier):
    return load_tier("accurate")


@pytest.fixture(autouse=True)
def loaded_once(accurate, monkeypatch):
    load_instead(monkeypatch, accurate)


def test_the_default_takes_out_the_county_that_the_model_invents(accurate, hub_model):
    summarizer = Summarizer.load(hub_model("google/flan-t5-base"))
    (record,) = summarizer.summarize([ARTICLE])
    assert "Hampshire" in record.original and "Hampshire" not in ARTICLE + record.summary
    assert "coins" in record.summary and record.sentences[0]["evidence"]
    assert accurate.check(ARTICLE, record.summary).supported


def test_repair_keeps_what_is_true_and_loses_what_is_not(run_cpmi, write_jsonl, hub_model):
    true = "Work stopped for three weeks."
    summary = f"Builders found 412 silver coins in Glasgow. {true} The mayor sold them to a bank."
    rows = write_jsonl([{"document": ARTICLE, "summary": summary}])
    record = json.loads(run_cpmi("repair", rows, "--model", hub_model("google/flan-t5-small")).out)
    assert record["summary"].startswith(f"Builders found 412 silver coins in Ashlode. {true}")
    assert "mayor" not in record["summary"] and "@" in record["risk_by"]


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        (
            "Builders found a jar with 214 silver coins.",
            "Builders found a jar with 412 silver coins.",
        ),
        ("Work was halted for three months.", "Work was halted for three weeks."),
        ("The library should reopen in **July** [1].", "The library should reopen in **May** [1]."),
    ],
)
def test_a_wrong_phrase_gives_way_to_the_sources(accurate, wrong, right):
    record = Repairer(accurate).repair(ARTICLE, wrong)
    assert (record.summary, record.changes[0]["action"]) == (right, "corrected")


@pytest.mark.parametrize(
    ("source", "summary", "expected"),
    [
        (
            "She should stop taking warfarin if she notices any bleeding.",
            "She should stop taking warfarin when her INR exceeds 5.",
            "She should stop taking warfarin if she notices any bleeding.",
        ),
        (
            "Do not:\n\n- Take this medicine with alcohol.",
            "Do not take this medicine with milk.",
            "Do not take this medicine with alcohol.",
        ),
        (
            "Patients should avoid these for six weeks:\n\n- swimming\n- driving",
            "Patients should avoid these for 14 months:\n\n- swimming\n- driving",
            "Patients should avoid these for six weeks:\n\n- swimming\n- driving",
        ),
        (
            "| Division | Revenue (£m) |\n|---|---|\n| Dairy | 72 |\n| Bakery | 41 |",
            "The dairy division had revenue of £27m.",
            "The dairy division had revenue of £72m.",
        ),
        (
            '{"item": "desk lamp", "quantity": 12, "colour": "green"}',
            "The order is for 20 desk lamps.",
            "The order is for 12 desk lamps.",
        ),
    ],
)
def test_a_rule_a_lead_in_and_a_value_end_up_as_the_source_has_them(
    accurate, source, summary, expected
):
    assert Repairer(accurate).repair(source, summary).summary == expected
