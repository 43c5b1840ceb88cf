"""Verdicts, reasons and cited passages, on a scorer that is told which words are at fault."""

import csv
import io
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cpmi_fairseq import Detector
from cpmi_fairseq.detection.citing import bearing_on
from cpmi_fairseq.detection.scorer import Score
from tests.stand_ins import load_instead

FIRE = (
    "Introduction\n\nOfficers said the blaze may have been caused by a faulty heater. "
    "The patient was started on levothyroxine 50 mcg once a day. The shop reopens on Friday."
)
MUSEUM = "Das neue Museum hat drei Stockwerke und ist montags geschlossen."


class Blames:
    def __init__(self, words="", contradiction=0.9):
        self._words, self._contradiction = words.split(), contradiction

    def score(self, claims, threshold):
        return list(map(self._score, claims))

    def _score(self, claim):
        risks = [0.9 * (word in self._words) + 0.01 for word in claim.words]
        return Score(max(risks), risks, bearing_on(claim.source, claim.text), self._contradiction)


def ruled(document, summary, words="", contradiction=0.9):
    detector = Detector(Blames(words, contradiction), "blames", 0.5, english_only=True)
    return detector.check(document, summary).sentences[-1]


@pytest.mark.parametrize(
    ("summary", "words", "theirs", "ours"),
    [
        ("The blaze was caused by a faulty heater.", "was", "may have been caused", "was caused"),
        ("The patient was started on levothyroxine 50 mg once a day.", "mg", "50 mcg", "50 mg"),
        ("On Monday the shop is open again.", "Monday", "Friday", "Monday"),
    ],
)
def test_a_contradiction_sets_the_two_wordings_side_by_side(summary, words, theirs, ours):
    found = ruled(FIRE, summary, words)
    assert (found.verdict, found.supported) == ("contradicted", False)
    assert found.reason == f'The source says "{theirs}"; the summary says "{ours}".'


def test_what_the_source_lacks_is_named_and_never_by_a_small_word_alone():
    summary = "The shop reopens on Friday in Leeds."
    for words in ("Leeds.", "in"):
        found = ruled(FIRE, summary, words, contradiction=0.1)
        assert found.verdict == "not_found"
        assert re.fullmatch(r'The source does not mention "(in )?Leeds"\.', found.reason)


def test_each_flagged_phrase_points_to_its_own_passage_and_no_other_is_cited():
    summary = "A faulty kettle caused the blaze, and the shop reopens on Monday."
    found = ruled(FIRE, summary, "kettle Monday.")
    passages = [found.evidence[word.passage].text for word in found.unsupported]
    assert [each.split()[-1] for each in passages] == ["heater.", "Friday."]
    assert len(found.evidence) == 2
    assert ruled(FIRE, "Penguins dislike jazz.", "jazz.", 0.1).evidence == []


WORDS = st.lists(st.sampled_from([*FIRE.split(), "Oslo", "not", "5%"]), min_size=1, max_size=12)


@given(WORDS, WORDS, st.sampled_from([0.1, 0.9]))
def test_a_reason_quotes_only_what_the_source_or_the_summary_says(words, blamed, contradiction):
    summary = " ".join(words)
    detector = Detector(Blames(" ".join(blamed), contradiction), "blames", 0.5)
    for found in detector.check(FIRE, summary).sentences:
        assert found.reason.endswith(".") and found.supported == (found.verdict == "supported")
        for quoted in re.findall(r'"([^"]+)"', found.reason):
            assert quoted in FIRE or quoted in summary


@pytest.mark.parametrize(
    ("document", "summary"),
    [
        ("新馆共有三层。周一闭馆。", "新馆共有八层，周一照常开放。"),
        (MUSEUM, "It has 3 floors."),
        (FIRE, "La tienda vuelve a abrir el viernes por la mañana."),
        (FIRE, "Магазин снова откроется в пятницу."),
        (f"{FIRE * 5}\n\nLe musée Rodin est fermé le lundi et les jours fériés.", "Rodin shuts."),
    ],
    ids=["chinese", "german source", "spanish claim", "russian claim", "french passage"],
)
def test_another_language_is_unchecked_whatever_the_scorer_says(document, summary):
    found = ruled(document, summary)
    assert (found.verdict, found.supported) == ("unchecked", False)
    assert "not in English" in found.reason


@pytest.mark.parametrize(
    "summary",
    [
        "Maria de la Cruz met François Lefèvre.",
        "Levothyroxine 50 mcg daily.",
        "Q3 EBITDA up 4%.",
        "Run `pip install foo_bar` again.",
    ],
)
def test_terse_english_with_foreign_names_is_checked(summary):
    assert ruled(FIRE, summary).supported


def test_a_copy_passes_in_any_language():
    assert ruled(f"{MUSEUM} Der Eintritt ist frei.", MUSEUM).supported


def test_every_output_gives_the_verdict_and_an_unchecked_summary_fails_the_gate(
    run_cpmi, write_jsonl, monkeypatch
):
    load_instead(monkeypatch, Detector(Blames("Monday."), "blames", 0.5, english_only=True))
    summaries = ["The shop reopens on Monday.", "Магазин снова откроется в пятницу."]
    both = write_jsonl([{"document": FIRE, "summary": each} for each in summaries])
    reason = 'The source says "Friday"; the summary says "Monday".'
    text = run_cpmi("detect", both, "--format", "text").out
    assert f"contradicted: {reason}" in text and "UNCHECKED" in text
    table = run_cpmi("detect", both, "--format", "csv").out.lstrip("\ufeff")
    rows = list(csv.DictReader(io.StringIO(table)))
    assert [row["verdict"] for row in rows] == ["contradicted", "unchecked"]
    assert rows[0]["reason"] == reason and "[[" not in rows[1]["marked"]
    foreign = write_jsonl([{"document": FIRE, "summary": summaries[1]}])
    assert run_cpmi("detect", foreign, "--fail-on-unsupported").code == 1
    repaired = json.loads(run_cpmi("repair", foreign).out)
    assert (repaired["summary"], repaired["supported"]) == (summaries[1], False)
