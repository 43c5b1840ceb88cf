"""When a stored detection may be kept by a run that resumes."""

from collections.abc import Iterable
from pathlib import Path

from cpmi_fairseq.core.records import Document
from cpmi_fairseq.detection.detector import source_digest, summary_of
from cpmi_fairseq.detection.records import DETECTION_FORMAT, Detection
from cpmi_fairseq.files.journal import Journal
from cpmi_fairseq.files.record_kinds import RecordKind


def _objection(found: Detection, document: Document, signature: str) -> str | None:
    if found.detector != signature:
        return f"was made by {found.detector}"
    expected = (document.id, summary_of(document).split(), source_digest(document))
    if (found.id, found.words, found.source) != expected:
        return "is of another summary than the input's"
    return None


DETECTIONS = RecordKind(DETECTION_FORMAT, Detection.from_json, _objection)


def keep_finished(path: Path, documents: Iterable[Document], signature: str) -> int:
    """How many records are there already. Drops a half-written one, and refuses foreign ones."""
    journal = Journal(path, DETECTIONS)
    next(journal.unfinished(documents, signature), None)
    with journal.appending(alone=True):
        return sum(1 for _ in journal.records())
