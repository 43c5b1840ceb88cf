"""With no preset, a summary is of the whole document and is checked. With one, it is exact."""

import json

import pytest

from cpmi_fairseq import Summarizer
from cpmi_fairseq.core import presets
from tests.verifying.test_verified import DOCUMENTS, LONG


def test_the_default_reads_all_checks_all_and_drafts_by_beam_search(tiny_pair, detector):
    summarizer = Summarizer.load(tiny_pair.model, max_source_tokens=100, max_len=40)
    short, long = summarizer.summarize([DOCUMENTS[0][:80], LONG])
    assert long.sentences and not long.truncated and "lm" not in long.settings
    assert short.original == summarizer.summarize([short.document], preset="beam")[0].summary


@pytest.mark.parametrize(
    "asked",
    [{"preset": "beam"}, {"lambda_": 0.3}, {"tau": 1.0}, {"name_penalty": 2}, {"verify": False}],
)
def test_a_preset_or_a_setting_of_the_rule_is_exact(tiny_pair, detector, asked):
    options = {"max_source_tokens": 100, "max_len": 10, "prior": None}
    exact = Summarizer.load(tiny_pair.model, "self", **options).summarize([LONG], **asked)
    assert exact[0].truncated and exact[0].sentences is None
    asked = {"prior": "self"} | asked if "preset" not in asked else asked
    loaded = Summarizer.load(tiny_pair.model, **options | asked).summarize([LONG])
    called = Summarizer.load(tiny_pair.model, **options).summarize([LONG], **asked)
    assert loaded[0].score == called[0].score == exact[0].score
    assert detector.scorer.checked == []


def test_the_draft_is_cpmis_where_its_settings_are_known(tiny_pair, detector, monkeypatch):
    monkeypatch.setattr("cpmi_fairseq.decoding.decoders.DEFAULT_LM", str(tiny_pair.lm))
    monkeypatch.setitem(presets.KNOWN_RULES, str(tiny_pair.model), {"lambda": 0.4, "tau": 0.5})
    summarizer = Summarizer.load(tiny_pair.model, max_len=10)
    (record,) = summarizer.summarize(DOCUMENTS[:1])
    assert (record.settings["lambda"], record.settings["tau"]) == (0.4, 0.5)
    assert record.sentences and any(record.written("gated"))
    assert summarizer.summarize(DOCUMENTS[:1], lambda_=0.1)[0].settings["tau"] == 3.5987


def test_scoring_is_exact(tiny_pair, detector):
    (record,) = Summarizer.load(tiny_pair.model).score(DOCUMENTS[:1], ["The river."], prior="self")
    assert record.settings["lambda"] > 0 and record.risk is None


def test_the_command_says_what_it_changed_or_that_it_checked_nothing(
    tiny_pair, detector, run_cpmi, write_jsonl
):
    command = "summarize", write_jsonl([{"document": DOCUMENTS[0]}]), "--model", tiny_pair.model
    checked = run_cpmi(*command, "--max-len", 30)
    assert checked.out.count("\n") == 1 and "  quoted: " in checked.err
    assert "not checked" not in checked.err
    for flags in (
        ("--preset", "beam"),
        ("--lambda", 0),
        ("--lm", tiny_pair.lm),
        ("--gated-share", 0.5, "--prior", "self"),
    ):
        exact = run_cpmi(*command, *flags, "--max-len", 5, "--format", "jsonl")
        assert "sentences" not in json.loads(exact.out) and exact.err.endswith(", not checked\n")
    assert run_cpmi(*command, "--lambda", 0, "--fail-on-review").code == 2
