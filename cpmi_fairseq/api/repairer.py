"""Repairing summaries that were written elsewhere. Without a summarizer, it imports no fairseq."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cpmi_fairseq.core.documents import (
    Document,
    DocumentLike,
    as_documents,
    summary_of,
    with_summaries,
)
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.core.settings import Settings
from cpmi_fairseq.detection.detector import Detector
from cpmi_fairseq.verifying.drafts import Draft
from cpmi_fairseq.verifying.verifier import Verifier
from cpmi_fairseq.writers.whole import WholeWriter

if TYPE_CHECKING:
    from cpmi_fairseq.api.summarizer import Summarizer

# Enough for the summarizer's corrections to run as batches, few enough that a kill loses little.
_SUMMARIES_AT_ONCE = 8


class Repairer:
    """Corrects, replaces or removes the sentences of a summary that its document does not support.

    >>> record = Repairer.load().repair(document, summary)
    >>> record.summary, record.changes

    With a `summarizer`, its model is asked for corrections too. `max_risk` is by default the
    detector's threshold, so that just the sentences that `cpmi detect` flags are changed.
    """

    def __init__(
        self,
        detector: Detector,
        summarizer: "Summarizer | None" = None,
        max_risk: float | None = None,
        mend_tries: int = Settings.mend_tries,
    ) -> None:
        Settings().updated({"max_risk": max_risk, "mend_tries": mend_tries})
        self._summarizer, self._writer = summarizer, summarizer and summarizer.writer()
        self._verifier = Verifier(
            detector,
            detector.threshold if max_risk is None else max_risk,
            mend_tries,
            WholeWriter(self._writer).correct if self._writer else None,
        )

    @classmethod
    def load(
        cls, detector: str | Path = "accurate", *, device: str | None = None, **options: Any
    ) -> "Repairer":
        """`options` are those of the constructor."""
        return cls(Detector.load(detector, device=device), **options)

    def repair(self, document: DocumentLike, summary: str) -> Record:
        return self.repair_many([document], [summary])[0]

    def repair_many(
        self, documents: Iterable[DocumentLike], summaries: Iterable[str] | None = None
    ) -> list[Record]:
        """A record for each of `summaries`, or else for each Document's own summary."""
        return list(self.stream(with_summaries(documents, summaries)))

    def stream(self, documents: Iterable[Document]) -> Iterator[Record]:
        """As `repair_many`, but it holds only a few Documents at a time."""
        numbered, settings = enumerate(as_documents(documents)), self.describe()
        size = _SUMMARIES_AT_ONCE if self._summarizer else 1
        while batch := list(itertools.islice(numbered, size)):
            drafts = [Draft(each, Record("", summary_of(each))) for _, each in batch]
            with self._summarizer.remembering_sources() if self._summarizer else nullcontext():
                records = self._verifier.verify(drafts)
            for (index, document), record in zip(batch, records, strict=True):
                # The document's summary is the draft, and no reference.
                yield record.labelled(index, dataclasses.replace(document, summary=None), settings)

    def describe(self) -> dict[str, Any]:
        """All that decides a result, as records store it."""
        verifier = self._verifier
        return {
            **(self._writer.describe() if self._writer else {}),
            "command": "repair",
            "detector": verifier.detector.signature_at(verifier.max_risk),
            "max_risk": verifier.max_risk,
            "mend_tries": verifier.tries,
        }
