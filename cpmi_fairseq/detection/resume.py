"""When a stored detection may be kept by a run that resumes."""

import re
from pathlib import Path

from cpmi_fairseq.core.records import Document
from cpmi_fairseq.detection.detector import source_digest, summary_of
from cpmi_fairseq.detection.records import DETECTION_FORMAT, Detection
from cpmi_fairseq.files.journal import Journal
from cpmi_fairseq.files.record_kinds import RecordKind

_XSUM = "detector:MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli|coefficients:"


def _objection(found: Detection, document: Document, signature: str) -> str | None:
    # Version 1 said int8 of a DeBERTa that ran in bf16 or fp32 in its place.
    former = re.sub(r"precision:(bf16|fp32)", "precision:int8", signature)
    if found.detector != signature and (found.sentences is not None or found.detector != former):
        return f"was made by {found.detector}"
    expected = (document.id, summary_of(document).split(), source_digest(document))
    if (found.id, found.words, found.source) != expected:
        return "is of another summary than the input's"
    return None


DETECTIONS = RecordKind(DETECTION_FORMAT, Detection.from_json, _objection)


def former_default(path: Path) -> str | None:
    """`xsum`, if that detector began this file, as it did by default in version 0.1."""
    journal = Journal(path, DETECTIONS)
    first = next(journal.records(), None) if journal.is_begun() else None
    return "xsum" if first and first.detector.startswith(_XSUM) else None
