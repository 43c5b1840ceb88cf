"""Everything that the page's script is given: the systems, and each document with its summaries."""

import itertools
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from typing import Any

from cpmi_fairseq.analysis.detections import Detections
from cpmi_fairseq.analysis.systems import System
from cpmi_fairseq.analysis.view.nearest import SentenceIndex
from cpmi_fairseq.analysis.view.summary import describe_summary
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.corpus.traces import check_trace
from cpmi_fairseq.text.sentences import split_sentences

_SETTING_LABELS = {
    "model": "",
    "lm": "LM ",
    "lambda": "λ ",
    "tau": "τ ",
    "beam": "beam ",
    "precision": "",
}


def check_systems(systems: Sequence[System]) -> None:
    for system in systems:
        for record in system.records:
            check_trace(record, f"{system.path}, id {record.id!r}")


def page_content(systems: Sequence[System], detections: Detections) -> dict[str, Any]:
    """`systems` are aligned; the first is the one that the others are compared with."""
    documents = [
        _describe_document(records, detections)
        for records in zip(*(system.records for system in systems), strict=True)
    ]
    return {
        "systems": [
            {"name": system.name, "settings": _describe_settings(system.records[0].settings)}
            for system in systems
        ],
        "hasDetections": any(
            summary["risk"] is not None
            for document in documents
            for summary in document["summaries"]
        ),
        "documents": documents,
    }


def differing_words(summaries: Sequence[Sequence[str]]) -> list[set[int]]:
    """In the first summary, the words that any other drops; in the others, the words they add."""
    first, *others = summaries
    differing: list[set[int]] = [set() for _ in summaries]
    for index, other in enumerate(others, start=1):
        edits = SequenceMatcher(None, first, other, autojunk=False).get_opcodes()
        for kind, start, end, other_start, other_end in edits:
            if kind != "equal":
                differing[0].update(range(start, end))
                differing[index].update(range(other_start, other_end))
    return differing


def _describe_document(records: Sequence[Record], detections: Detections) -> dict[str, Any]:
    first = records[0]
    paragraphs = list(filter(None, map(split_sentences, (first.document or "").split("\n"))))
    sentences = list(itertools.chain.from_iterable(paragraphs))
    source = SentenceIndex(sentences)
    words = [record.summary.split() for record in records]
    differing = differing_words(words)
    return {
        "id": first.id,
        "sentences": sentences,
        "paragraphEnds": [end - 1 for end in itertools.accumulate(map(len, paragraphs))][:-1],
        # A scored reference is on the page already.
        "reference": None if (first.reference or "").split() in words else first.reference,
        "difference": sum(map(len, differing)) / max(sum(map(len, words)), 1),
        "summaries": [
            describe_summary(record, detections.get(record), marked, source)
            for record, marked in zip(records, differing, strict=True)
        ],
    }


def _describe_settings(settings: Mapping[str, Any]) -> str:
    unused = ("lm", "tau") if settings.get("lambda") == 0 else ()
    return " · ".join(
        f"{label}{settings[name]}"
        for name, label in _SETTING_LABELS.items()
        if settings.get(name) is not None and name not in unused
    )
