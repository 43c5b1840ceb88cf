import csv

import pytest

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.corpus.labels import read_word_labels

HEADER = ["bbcid", "system", "summary", "hallucinated_span", "hallucinated_span_start", "worker_id"]
SUMMARY = r"the town\'s mayor met the fisherman at the fish market"


def write_spans(path, spans, **dialect):
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        rows = [["1", "Gold", SUMMARY, span, start, rater] for rater, span, start in spans]
        csv.writer(file, **dialect).writerows([HEADER, *rows])
    return path


@pytest.mark.parametrize("delimiter", [",", ";"])
@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        ([("a", "mayor met", 12), ("b", "met the", 18), ("c", "NULL", -1)], [3]),
        ([("a", "mayor", 12), ("a", "mayor met", 12), ("b", "NULL", -1), ("c", "NULL", -1)], []),
        ([("a", "mayor", 12), ("b", "NULL", -1)], []),
        ([("a", "the", 22)], [4]),
        ([("a", "the", 39)], [7]),
        ([("a", "fish", 26)], [8]),
        ([("a", "sherm", 28)], [5]),
        ([("a", r"\nthe town", 0)], [0, 1]),
        ([("a", r"market\n", 48)], [9]),
    ],
)
def test_a_word_needs_most_raters(tmp_path, spans, expected, delimiter):
    text = read_word_labels(write_spans(tmp_path / "spans.csv", spans, delimiter=delimiter))["1"]
    assert text.words == SUMMARY.split()
    assert [index for index, flagged in enumerate(text.flagged) if flagged] == expected


@pytest.mark.parametrize(
    ("span", "message"),
    [
        (("a", "harbour", 3), "line 2: the span is not in the summary"),
        (("a", "mayor", "soon"), "line 2: hallucinated_span_start is not a number"),
    ],
)
def test_bad_spans_are_named(tmp_path, span, message):
    with pytest.raises(CpmiError, match=message):
        read_word_labels(write_spans(tmp_path / "spans.csv", [span]))


def test_word_labels_and_detections_read_alike(write_jsonl):
    words = {"id": "1", "words": ["a", "b"]}
    people = [
        {**words, "system": "Gold", "labels": [0, 1]},
        {**words, "system": "PtGen", "labels": [1, 1]},
    ]
    detected = [{**words, "probability": [0.1, 0.9], "flagged": [False, True]}]
    path = write_jsonl("labels.jsonl", people)
    assert read_word_labels(path) == read_word_labels(write_jsonl("detected.jsonl", detected))
    assert read_word_labels(path, "PtGen")["1"].flagged == [True, True]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "no labels"),
        ([[1]], 'line 1: expected an object with an "id"'),
        ([{"id": 1, "words": "a b", "labels": [0, 1]}], "a list of strings"),
        ([{"id": 1, "words": ["a"], "labels": [0, 1]}], "one entry a word"),
        ([{"id": 1, "words": ["a"], "labels": [0.5]}], "must be 0, 1"),
        ([{"id": 1, "words": ["a"], "labels": [0], "system": "X"}], "'Gold', only for X"),
        ([{"id": 1, "words": ["a"], "labels": [flag]} for flag in (0, 1)], "labelled twice"),
    ],
)
def test_bad_label_files_are_named(write_jsonl, rows, message):
    with pytest.raises(CpmiError, match=message):
        read_word_labels(write_jsonl("labels.jsonl", rows))


@pytest.mark.parametrize("system", ["Gold", "BERTS2S", "PtGen", "TConvS2S", "TranS2S"])
def test_majority_labels_agree_with_zhou_et_al(span_file, system):
    ours = read_word_labels(span_file, system)
    theirs = read_word_labels(span_file.with_name("word_labels.jsonl"), system)
    assert len(ours) == 500
    assert all(ours[id_].words == text.words for id_, text in theirs.items())
    agreed = [
        one == other
        for id_, text in theirs.items()
        for one, other in zip(ours[id_].flagged, text.flagged, strict=True)
    ]
    identical = sum(ours[id_] == text for id_, text in theirs.items())
    print(f"{system}: {sum(agreed):,} of {len(agreed):,} words, {identical} whole summaries")
    assert sum(agreed) / len(agreed) > 0.99
