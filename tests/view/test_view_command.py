import itertools
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cpmi_fairseq.analysis.view.content import differing_words
from cpmi_fairseq.analysis.view.summary import describe_summary
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.detection.detector import Detector
from cpmi_fairseq.detection.source import Source
from tests.stand_ins import ByWords, load_instead
from tests.view.pages import repaired

ROWS = [("a", "Cats sleep.", "Cats *dance."), ("b", "Dogs bark.", "Dogs bark.")]


def phrases_of(summary):
    words = zip(summary["text"].split(), summary["words"], strict=True)
    runs = itertools.groupby(words, lambda pair: pair[1].get("flagged"))
    return [" ".join(text for text, _ in run) for is_flagged, run in runs if is_flagged]


def flagged_phrases(page):
    content = json.loads(re.search(r'id="content">(.*?)</script>', page)[1])
    return [
        [phrase for summary in document["summaries"] for phrase in phrases_of(summary)]
        for document in content["documents"]
    ]


@pytest.fixture
def checked(monkeypatch):
    """The summaries given to a detector that flags every word."""
    summaries = []

    class EveryWord(ByWords):
        def probabilities(self, document, summary):
            summaries.append(summary)
            return [1.0] * len(summary.split())

    detector = Detector(EveryWord(), "every word", 0.5)
    load_instead(monkeypatch, detector)
    return summaries


def test_the_detector_runs_once_on_each_distinct_summary(write_system, run_cpmi, checked):
    beam, _ = write_system("beam", ROWS)
    cpmi, _ = write_system("cpmi", [("a", "Cats sleep.", "Cats sleep."), ROWS[1]])
    result = run_cpmi("view", str(beam), str(cpmi))
    assert checked == ["Cats dance.", "Cats sleep.", "Dogs bark."]
    assert flagged_phrases(result.out) == [["Cats dance.", "Cats sleep."], ["Dogs bark."] * 2]


def test_stored_detections_serve_only_their_own_summary(write_system, run_cpmi, checked):
    beam, detections = write_system("beam", ROWS)
    cpmi, _ = write_system("cpmi", [("a", "Cats sleep.", "Cats sleep."), ROWS[1]])
    result = run_cpmi("view", str(beam), str(cpmi), "--detections", str(detections))
    assert checked == ["Cats sleep."]
    assert flagged_phrases(result.out) == [["dance.", "Cats sleep."], []]


def test_a_repaired_summary_is_checked_again_only_if_it_was_edited(run_cpmi, write_jsonl, checked):
    record = repaired("Cats sleep. Dogs bark.", "Cats sleep.").to_json()
    edits = ["Cats sleep.", "Cats purr.", "Cats sleep. Pigs fly."]
    path = write_jsonl([record | {"summary": summary} for summary in edits])
    assert run_cpmi("view", path).code == 0
    assert checked == edits[1:]


def test_detections_of_another_source_are_not_used(write_system, run_cpmi):
    beam, detections = write_system("beam", ROWS)
    detections.write_text(detections.read_text().replace('"source": "', '"source": "0f'))
    result = run_cpmi("view", str(beam), "--detections", str(detections), "--no-detector")
    assert flagged_phrases(result.out) == [[], []]
    assert "the detections lack 2 summaries" in result.err


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("beam.jsonl -o beam.jsonl", "writes no .jsonl file"),
        ("beam.jsonl -o .", "is a folder"),
        ("beam.jsonl --names a,b", "--names needs 1"),
        ("beam.jsonl short.jsonl", "no record with the id 'b'"),
        ("sourceless.jsonl", "has no document for the detector"),
        ("ragged.jsonl", "id 'a': \"score\" must hold one number for each token"),
        ("risky.jsonl", '"risk" must be a number from 0 to 1'),
        ("sentences.jsonl", 'each of "sentences" needs'),
        ("changes.jsonl", 'each of "changes" needs'),
        ("beam.jsonl --detections beam.jsonl", '"format": "cpmi-detection"'),
    ],
)
def test_bad_input_is_named(write_system, run_cpmi, tmp_path, monkeypatch, args, message):
    beam, _ = write_system("beam", ROWS)
    before = beam.read_bytes()
    write_system("short", ROWS[:1])
    write_system("sourceless", ROWS, document=None)
    write_system("ragged", ROWS, score=[0])
    write_system("risky", ROWS, risk="high")
    write_system("sentences", ROWS, sentences=["Cats dance."])
    write_system("changes", ROWS, changes=[{}])
    monkeypatch.chdir(tmp_path)
    result = run_cpmi("view", *args.split())
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.err
    assert beam.read_bytes() == before


def test_an_unchecked_sentence_is_shown_beside_the_passage_with_most_of_its_words():
    document = "The bridge was closed. It rained. Ferries sail hourly."
    record = Record("a", "A ferry will sail daily. It was the mayor.", document=document)
    ferry, mayor = describe_summary(record, None, (), Source(document))["sentences"]
    assert (ferry["evidence"], mayor["evidence"]) == ([{"start": 34, "end": 54}], [])


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from("abc"), max_size=8), min_size=2, max_size=2))
def test_two_summaries_are_equal_without_their_differences(summaries):
    first, second = (
        [word for index, word in enumerate(words) if index not in marked]
        for words, marked in zip(summaries, differing_words(summaries), strict=True)
    )
    assert first == second
    assert (first == summaries[0] == summaries[1]) == (summaries[0] == summaries[1])


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text(max_size=4), max_size=8), st.text(max_size=30))
def test_the_pieces_spell_the_summary_whatever_the_tokens(tokens, summary):
    described = describe_summary(Record("1", summary, tokens=tokens), None, (), Source(""))
    words = ["".join(text for text, _ in word["pieces"]) for word in described["words"]]
    assert words == summary.split()


@given(st.lists(st.sampled_from(["Cats", "sleep.", "-", "1.", "##", "Summary:", "\n", "\n\n"])))
def test_the_rows_hold_each_word_once_whatever_the_layout(parts):
    summary = " ".join(parts)
    rows = describe_summary(Record("1", summary), None, (), Source(""))["sentences"]
    places = [place for row in rows for place in range(row["first"], row["end"])]
    assert places == list(range(len(summary.split())))
