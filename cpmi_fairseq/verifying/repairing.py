"""Repairing summaries that were written elsewhere. Without a summarizer, it imports no fairseq."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.records import Document, Record, check_text, with_summaries
from cpmi_fairseq.core.settings import Settings
from cpmi_fairseq.core.version import VERSION
from cpmi_fairseq.detection import Detector
from cpmi_fairseq.verifying.checking import Draft, Writer, check_all
from cpmi_fairseq.verifying.gate import Gate

if TYPE_CHECKING:
    from cpmi_fairseq.api import Summarizer

# Enough for the summarizer's new tries to run as batches, few enough that a kill loses little.
_SUMMARIES_AT_ONCE = 8


class Repairer:
    """Trims, drops or replaces the sentences of a summary that its document does not support.

    >>> record = Repairer.load().repair(document, summary)
    >>> record.summary, record.changes

    With a `summarizer`, such a sentence may also be written again. `max_risk` is by default the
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
        self._gate = Gate(detector, max_risk)
        self._summarizer = summarizer
        self._tries = mend_tries

    @classmethod
    def load(
        cls, detector: str | Path = "accurate", *, device: str | None = None, **options: Any
    ) -> "Repairer":
        """`options` are those of the constructor."""
        return cls(Detector.load(detector, device=device), **options)

    def repair(self, document: str, summary: str) -> Record:
        return self.repair_many([document], [summary])[0]

    def repair_many(
        self, documents: Iterable[str | Document], summaries: Iterable[str] | None = None
    ) -> list[Record]:
        """A record for each of `summaries`, or else for each Document's own summary."""
        return list(self.stream(with_summaries(documents, summaries)))

    def stream(self, documents: Iterable[Document]) -> Iterator[Record]:
        """`repair_many`, holding a few Documents at a time."""
        numbered, settings = enumerate(documents), self.describe()
        size = _SUMMARIES_AT_ONCE if self._summarizer else 1
        while batch := list(itertools.islice(numbered, size)):
            drafts = [Draft(each.text, _summary_of(each)) for _, each in batch]
            for (index, document), fields in zip(batch, self._repaired(drafts), strict=True):
                yield Record(
                    document.id,
                    **fields,
                    index=index,
                    document=document.text,
                    settings=dict(settings),
                    risk_by=self._gate.signature,
                    cpmi_version=VERSION,
                )

    def describe(self) -> dict[str, Any]:
        """All that decides a result, as records store it."""
        writer = self._summarizer.describe() if self._summarizer else {}
        own = {"max_risk": self._gate.max_risk, "mend_tries": self._tries}
        return {**writer, "command": "repair", "detector": self._gate.signature, **own}

    def _repaired(self, drafts: list[Draft]) -> list[dict[str, Any]]:
        def run(write: Writer | None) -> list[dict[str, Any]]:
            return [each.fields() for each in check_all(drafts, self._gate, self._tries, write)]

        if self._summarizer is None:
            return run(None)
        with self._summarizer.remembering_sources():
            return run(self._summarizer.rewriter(drafts))


def _summary_of(document: Document) -> str:
    if document.summary is None:
        raise CpmiError(f'document {document.id} has no "summary" to repair')
    return check_text(document.summary, f"document {document.id}: its summary")
