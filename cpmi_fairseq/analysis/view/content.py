"""Everything that the page's script is given: the systems, and each document with its summaries."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Any

from cpmi_fairseq.analysis.detections import Detections
from cpmi_fairseq.analysis.systems import System
from cpmi_fairseq.analysis.view.attention import check_rating
from cpmi_fairseq.analysis.view.sentences import check_sentences
from cpmi_fairseq.analysis.view.settings import describe_settings
from cpmi_fairseq.analysis.view.summary import describe_summary
from cpmi_fairseq.core.records import RESULT_FORMAT, Record
from cpmi_fairseq.core.source_files import files_to_json
from cpmi_fairseq.corpus.traces import check_trace
from cpmi_fairseq.detection.detector import source_digest
from cpmi_fairseq.detection.reviews import REVIEW_FORMAT, Reviews
from cpmi_fairseq.detection.source import Source


def check_systems(systems: Sequence[System]) -> None:
    for system in systems:
        for record in system.records:
            for check in (check_trace, check_rating, check_sentences):
                check(record, f"{system.path}, id {record.id!r}")


def page_content(
    systems: Sequence[System], detections: Detections, reviews: Reviews
) -> dict[str, Any]:
    """`systems` are aligned; the first is the one that the others are compared with."""
    settings = describe_settings([system.records[0].settings for system in systems])
    return {
        "stamps": {"result": RESULT_FORMAT.stamp({}), "review": REVIEW_FORMAT.stamp({})},
        "systems": [
            {"name": system.name, "settings": line}
            for system, line in zip(systems, settings, strict=True)
        ],
        "documents": [
            _describe_document(records, detections, reviews)
            for records in zip(*(system.records for system in systems), strict=True)
        ],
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


def _earlier_review(record: Record, reviews: Reviews) -> dict[str, Any] | None:
    """If the page is made from a saved review, its dismissals and its mark carry over."""
    review = reviews.get(record.as_document())
    return {"dismissed": review.dismissed, "faithful": review.faithful} if review else None


def _describe_document(
    records: Sequence[Record], detections: Detections, reviews: Reviews
) -> dict[str, Any]:
    first = records[0]
    document = first.as_document()
    source = Source(document.text, document.files)
    words = [record.summary.split() for record in records]
    differing = differing_words(words)
    return {
        "id": first.id,
        "text": first.document,
        "files": files_to_json(document.files),
        "digest": source_digest(document),
        # A scored reference is on the page already.
        "reference": None if (first.reference or "").split() in words else first.reference,
        "difference": sum(map(len, differing)) / max(sum(map(len, words)), 1),
        "summaries": [
            describe_summary(record, detections.get(record), marked, source)
            | {"earlier": _earlier_review(record, reviews)}
            for record, marked in zip(records, differing, strict=True)
        ],
    }
