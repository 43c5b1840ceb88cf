"""What every detector shares: from word probabilities to records."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.records import Document
from cpmi_fairseq.detection.records import Detection

_DECIMALS = 4


class WordScorer(Protocol):
    def probabilities(self, document: str, summary: str) -> list[float]:
        """For each of `summary.split()`, the probability that `document` does not support it."""


@dataclass(frozen=True)
class Detector:
    scorer: WordScorer
    description: str
    threshold: float

    @property
    def signature(self) -> str:
        return f"{self.description}|threshold:{self.threshold:g}"

    def detect(self, documents: Iterable[Document]) -> Iterator[Detection]:
        for document in documents:
            summary = summary_of(document)
            words = summary.split()
            raw = self.scorer.probabilities(document.text, summary) if words else []
            probability = [round(value, _DECIMALS) for value in raw]
            flagged = [value >= self.threshold for value in probability]
            yield Detection(
                document.id, words, probability, flagged, self.signature, source_digest(document)
            )


def summary_of(document: Document) -> str:
    if document.summary is None:
        raise CpmiError(f'document {document.id!r} has no "summary" to check')
    return document.summary


def source_digest(document: Document) -> str:
    return hashlib.sha256(document.text.encode()).hexdigest()[:16]
