"""Giving a summary the detector's risk, without changing it."""

from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.detection.detector import Detector


def rated(record: Record, document: Document, detector: Detector, review_above: float) -> Record:
    """An empty document's empty summary is left without a risk."""
    if not (document.text.strip() or record.summary):
        return record
    threshold = review_above if review_above <= 1 else None
    risk = detector.check(document, record.summary, threshold).risk
    return record.with_risk(risk, detector.signature_at(threshold), review_above)
