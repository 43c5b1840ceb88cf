import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cpmi_fairseq import detection
from cpmi_fairseq.analysis.view.content import differing_words
from cpmi_fairseq.analysis.view.nearest import SentenceIndex
from cpmi_fairseq.analysis.view.summary import describe_summary
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.detection.detector import Detector
from tests.view.pages import repaired

ROWS = [("a", "Cats sleep.", "Cats *dance."), ("b", "Dogs bark.", "Dogs bark.")]


def flagged_phrases(page):
    content = json.loads(re.search(r'id="content">(.*?)</script>', page)[1])
    return [
        [phrase["text"] for summary in document["summaries"] for phrase in summary["phrases"]]
        for document in content["documents"]
    ]


@pytest.fixture
def checked(monkeypatch):
    """The summaries given to a detector that flags every word."""
    summaries = []

    class EveryWord:
        def probabilities(self, document, summary):
            summaries.append(summary)
            return [1.0] * len(summary.split())

    detector = Detector(EveryWord(), "every word", 0.5)
    monkeypatch.setattr(detection, "load_detector", lambda *args, **options: detector)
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


def test_the_nearest_sentence_follows_the_phrases_neighbours():
    source = SentenceIndex(["The bridge was closed.", "It rained.", "Ferries sail hourly."])
    summary = "Engineers closed the bridge on Friday and said that a ferry will sail twice daily"
    assert source.nearest(summary.split(), 5, 6) == 0
    assert source.nearest(summary.split(), 13, 15) == 2
    assert source.nearest(["It", "was", "the", "mayor"], 3, 4) is None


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
    described = describe_summary(Record("1", summary, tokens=tokens), None, (), SentenceIndex([]))
    words = ["".join(text for text, _ in word["pieces"]) for word in described["words"]]
    assert words == summary.split()


@given(st.lists(st.sampled_from(["Cats", "sleep.", "-", "1.", "##", "Summary:", "\n", "\n\n"])))
def test_the_rows_hold_each_word_once_whatever_the_layout(parts):
    summary = " ".join(parts)
    rows = describe_summary(Record("1", summary), None, (), SentenceIndex([]))["sentences"]
    places = [place for row in rows for place in range(row["first"], row["end"])]
    assert places == list(range(len(summary.split())))
