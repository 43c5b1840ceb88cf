"""Where a job's records go, and in which format."""

from collections.abc import Iterable
from pathlib import Path
from typing import Generic

from cpmi_fairseq.cli.job import Job
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.files import staged
from cpmi_fairseq.core.records import Document
from cpmi_fairseq.core.terminal import printable
from cpmi_fairseq.files.journal import Journal, record_line
from cpmi_fairseq.files.record_kinds import R
from cpmi_fairseq.files.spreadsheet import csv_lines

FORMATS = ("text", "jsonl", "csv")


class JobOutput(Generic[R]):
    """A job's output. Text and CSV cannot be resumed, so their records go to FILE.jsonl."""

    def __init__(self, job: Job[R]) -> None:
        self._job = job
        self._path: Path = job.args.output
        self._format = job.args.format or ("csv" if self._names_a_table() else job.default_format())

    def render(self, index: int, document: Document, record: R) -> str:
        if self._format == "jsonl":
            return record_line(record, index)
        if self._format == "text":
            return printable(self._job.as_text(record))
        return csv_lines(self._job.as_row(record, document), with_header=index == 0)

    def journal(self, source: Path) -> Journal[R]:
        path = self._path
        if path.resolve().is_relative_to(source.resolve()):
            raise CpmiError(f"{path}: the output may not be the input, or lie inside it")
        if path.exists() and not path.is_file():
            raise CpmiError(f"{path}: -o needs a regular file")
        if self._format == "jsonl":
            return Journal(path, self._job.kind)
        records = path.with_name(f"{path.name}.jsonl")
        if path.exists() and path.stat().st_size and not records.exists():
            raise CpmiError(f"{path}: already exists; choose another output file, or delete it")
        return Journal(records, self._job.kind)

    def finish(self, journal: Journal[R], documents: Iterable[Document]) -> None:
        """Write the text or the table, once `journal` holds every record."""
        if self._format == "jsonl":
            return
        with staged(self._path) as scratch:
            with scratch.open("w", encoding="utf-8", newline="") as file:
                for index, pair in enumerate(zip(documents, journal.records(), strict=True)):
                    file.write(self.render(index, *pair))
            # People add their own notes to a table.
            if self._format == "csv" and self._path.exists() and not _begins(scratch, self._path):
                raise CpmiError(
                    f"{self._path}: was changed after it was written; move it away and run again "
                    f"(no work is lost: the records are in {journal.path.name})"
                )

    def _names_a_table(self) -> bool:
        path = self._path
        if path is None or path.suffix.lower() != ".csv":
            return False
        # Version 0.1 wrote JSON Lines under any name, and such a run goes on as it began.
        return not Journal(path, self._job.kind).is_begun()


def _begins(whole: Path, start: Path) -> bool:
    """Whether the file `whole` begins with the bytes of the file `start`."""
    with whole.open("rb") as new, start.open("rb") as old:
        return all(new.read(len(line)) == line for line in old)
