"""A saved review: the flags that a reviewer dismissed, and the marks that they gave.

Each line of the file is a result record with the final summary, so that every command reads it.
The review itself lies under "reviewed".
"""

import dataclasses
import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from cpmi_fairseq.core.documents import Document, summary_of
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.formats import Format
from cpmi_fairseq.detection.detector import source_digest
from cpmi_fairseq.detection.records import Detection
from cpmi_fairseq.files.columns import Columns
from cpmi_fairseq.files.documents import DocumentFile, id_of
from cpmi_fairseq.files.layouts import layout_of
from cpmi_fairseq.files.rows import read_rows

REVIEW_FORMAT = Format("cpmi-review", 1)


@dataclass(frozen=True)
class Review:
    """What still holds of a review, for the summary in its row.

    `source` is the digest of the document that the reviewer read. `dismissed` holds sentences,
    each on one line. `faithful` is None unless this very summary was marked.
    """

    id: str
    summary: str
    source: str
    dismissed: tuple[str, ...]
    faithful: bool | None


class Reviews:
    """Finds a document's review by its id, its summary and its source."""

    def __init__(self, reviews: Iterable[Review] = ()) -> None:
        self._known = {
            (each.id, each.summary, each.source): each
            for each in sorted(reviews, key=lambda each: len(each.dismissed))
        }

    def get(self, document: Document) -> Review | None:
        key = document.id, on_one_line(summary_of(document)), source_digest(document)
        return self._known.get(key)

    def dismissals_digest(self) -> str:
        """A digest of all the dismissals, which is empty if there are none."""
        found = [(key, each.dismissed) for key, each in self._known.items() if each.dismissed]
        return hashlib.sha256(json.dumps(found).encode()).hexdigest() if found else ""

    def applied(self, found: Detection, document: Document) -> Detection:
        """The detection with its dismissed flags named. One dismissal covers one sentence."""
        review = self.get(document)
        left = Counter(review.dismissed if review else ())
        dismissed = []
        for place, sentence in enumerate(found.sentences):
            text = on_one_line(sentence.text)
            if not sentence.supported and left[text]:
                left[text] -= 1
                dismissed.append(place)
        return dataclasses.replace(found, dismissed=dismissed)


def on_one_line(text: str) -> str:
    return " ".join(text.split())


def read_reviews(file: DocumentFile) -> Iterator[tuple[int, Review]]:
    """Each review with its row's place in the table. Any other kind of input holds none."""
    layout = file.layout or layout_of(file.path)
    if file.path.is_dir() or layout not in ("jsonl", "json"):
        return
    rows = read_rows(file.path, file.name, layout, file.columns, "document")
    for index, (place, row) in enumerate(rows):
        if _is_review(row):
            yield index, _review(row, file.columns, index, place)


def _is_review(row: Mapping[str, Any]) -> bool:
    """A user's own table may have a column of that name too."""
    stored = row.get("reviewed")
    is_named = isinstance(stored, dict) and stored.get("format") == REVIEW_FORMAT.name
    return is_named or (isinstance(stored, dict) and "decisions" in stored)


def _review(row: Mapping[str, Any], columns: Columns, index: int, place: str) -> Review:
    fields = REVIEW_FORMAT.unstamp(row["reviewed"], place)
    summary, decisions, marks = row.get("summary"), fields.get("decisions"), fields.get("marks")
    if not (
        isinstance(summary, str)
        and isinstance(fields.get("source"), str)
        and _is_list_of(decisions, now=str, dismissed=bool | None)
        and _is_list_of(marks, summary=str, faithful=bool)
    ):
        raise CpmiError(f"{place}: the review is damaged; save it from the page again")
    summary = on_one_line(summary)
    faithful = {on_one_line(each["summary"]): each["faithful"] for each in fields["marks"]}
    dismissed = (on_one_line(each["now"]) for each in fields["decisions"] if each.get("dismissed"))
    id_ = id_of(row, columns, index, place)
    return Review(id_, summary, fields["source"], tuple(dismissed), faithful.get(summary))


def _is_list_of(stored: Any, **kinds: Any) -> bool:
    return isinstance(stored, list) and all(
        isinstance(each, dict) and isinstance(each.get(name), kind)
        for each in stored
        for name, kind in kinds.items()
    )
