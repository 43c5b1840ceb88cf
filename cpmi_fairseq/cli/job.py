"""What a command must supply for the runner to turn documents into its records."""

import argparse
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, Generic

from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.files.documents import DocumentFile
from cpmi_fairseq.files.record_kinds import R, RecordKind
from cpmi_fairseq.files.sources import SummaryWithSources

JobDocuments = DocumentFile | SummaryWithSources


class Job(ABC, Generic[R]):
    """One record for each document. `cli.runner.run_job` does the reading and the writing."""

    kind: RecordKind[R]
    # The whole input, which the runner sets before it calls `load`.
    documents: JobDocuments
    # The first record that an earlier run left in the journal; also set before `load`.
    first_stored: R | None = None
    needs_summary = False
    # What the closing line calls the things that were done.
    unit = "documents"

    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args

    def default_format(self) -> str:
        """The format where neither --format nor the output's name sets it: "jsonl" or "text"."""
        return "jsonl"

    @abstractmethod
    def load(self) -> Any:
        """Load the models, and return the settings that `kind.objection` is given."""

    @abstractmethod
    def process(self, documents: Iterator[Document]) -> Iterator[R]:
        """Yield each document's record, in order, as soon as it is finished."""

    @abstractmethod
    def count(self, record: R) -> Mapping[str, int]:
        """What a record adds to the run's tally, which counts "documents" by itself."""

    def keep(self, index: int, record: R) -> None:
        """Called with each record of the output, an earlier run's included.

        A text or CSV file that an earlier run finished has no records left to call it with.
        """

    @abstractmethod
    def remarks(self, tally: Counter[str], seconds: float) -> list[str]:
        """The phrases that follow the count and the time in the closing line."""

    @abstractmethod
    def as_text(self, record: R) -> str:
        """The record for --format text, with a final line feed."""

    def aside(self, record: R) -> str:
        """Lines for standard error, to follow the record's text on standard output."""
        return ""

    @abstractmethod
    def as_row(self, record: R, document: Document) -> dict[str, Any]:
        """The record for --format csv. Every row must have the same keys, in the same order."""
