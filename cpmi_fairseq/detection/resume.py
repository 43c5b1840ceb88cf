"""When a stored detection may be kept by a run that resumes."""

from cpmi_fairseq.core.documents import Document, summary_of
from cpmi_fairseq.core.source_files import files_to_json
from cpmi_fairseq.detection.detector import source_digest
from cpmi_fairseq.detection.records import DETECTION_FORMAT, Detection
from cpmi_fairseq.detection.reviews import Reviews
from cpmi_fairseq.files.record_kinds import RecordKind


def _objection(found: Detection, document: Document, signature: str) -> str | None:
    if found.detector != signature:
        return (
            f"was made by {found.detector}; finish the file with the flags and the release that "
            "began it, or choose another output file"
        )
    expected = (document.id, summary_of(document).split(), source_digest(document))
    if (found.id, found.words, found.source) != expected:
        return "is of another summary than the input's"
    if found.files != (files_to_json(document.files) or []):
        return "is of other files than the input's"
    return None


def stale_dismissals(found: Detection, document: Document, reviews: Reviews) -> str | None:
    if found.dismissed != reviews.applied(found, document).dismissed:
        return "has other flags dismissed than the input has"
    return None


DETECTIONS = RecordKind(DETECTION_FORMAT, Detection.from_json, _objection)
