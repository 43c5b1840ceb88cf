"""Where a job's records go, and in which format."""

import glob
import hashlib
import itertools
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Generic

from cpmi_fairseq.cli.job import Job
from cpmi_fairseq.cli.job_input import JobInput
from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.terminal import printable
from cpmi_fairseq.files.journal import Journal, record_line
from cpmi_fairseq.files.output_names import output_format
from cpmi_fairseq.files.outputs import ADVICE, OutputFile, refuse_special_file
from cpmi_fairseq.files.record_kinds import R
from cpmi_fairseq.files.spreadsheet import csv_lines

FORMATS = ("text", "jsonl", "csv")


def render(job: Job[R], form: str, index: int, document: Document, record: R) -> str:
    if form == "jsonl":
        return record_line(record, index)
    if form == "text":
        return printable(job.as_text(record))
    return csv_lines(job.as_row(record, document), with_header=index == 0)


class RecordsOutput(Generic[R]):
    """A JSON Lines output, which is its own journal."""

    # How many documents an earlier run finished that `journal` does not hold.
    written = 0

    def __init__(self, journal: Journal[R]) -> None:
        self.journal = journal

    def check(self, documents: JobInput, settings: Any) -> None:
        """Refuse an output that this run may not continue. The journal checks its own records."""

    def finish(self, documents: JobInput, tally: Counter[str]) -> Counter[str]:
        """Complete the output once `journal` is whole, and return the tally of all of it."""
        return tally


class RenderedOutput(RecordsOutput[R]):
    """Text or CSV, written at the end from a journal that is then deleted, as it holds the sources.

    The file's receipt says which run made it, so that the run can be repeated, or given more
    documents. Versions 0.1 and 0.2 kept their journal for good, as FILE.jsonl.
    """

    def __init__(self, job: Job[R], path: Path, form: str) -> None:
        self._job, self._format = job, form
        self._file = OutputFile(path, f"{form} of a run")
        former = Journal(path.with_name(f"{path.name}.jsonl"), job.kind)
        self._is_former = former.is_begun()
        self._keeps_journal = False
        self._earlier = {} if self._is_former else self._file.check()
        self.written = self._earlier.get("documents", 0)
        unfinished = Journal(path.with_name(f"{path.name}.unfinished.jsonl"), job.kind)
        super().__init__(former if self._is_former else unfinished)

    def check(self, documents: JobInput, settings: Any) -> None:
        job, path = self._job, self._file.path
        # --cite is no setting, but it changes the text.
        run = [job.kind.format.name, job.needs_summary, settings, getattr(job.args, "cite", None)]
        spelt = json.dumps(run, sort_keys=True, default=str)
        self._settings = hashlib.sha256(spelt.encode()).hexdigest()
        if self._is_former:
            self._check_former(documents, settings)
        elif self._file.check() != self._earlier:
            raise CpmiError(f"{path}: another run has just written it; run again")
        elif self._earlier and self._earlier["input"] != documents.written_checksum:
            raise CpmiError(f"{path}: was made from other documents than the input's; {ADVICE}")
        elif self._earlier and self._earlier["settings"] != self._settings:
            raise CpmiError(f"{path}: was made with other models or settings; {ADVICE}")

    def finish(self, documents: JobInput, tally: Counter[str]) -> Counter[str]:
        path = self._file.path
        tally.update(self._earlier.get("tally", {}))
        if documents:
            notes = {
                "documents": documents.total,
                "input": documents.checksum,
                "tally": dict(tally),
            }
            if tally["failed"]:
                # A rerun must find the earlier run's part of the file, and this run's journal.
                size = sum(map(len, self._earlier_lines()))
                notes = {"documents": 0, "input": "", **self._earlier, "characters": size}
            texts = itertools.chain(self._earlier_lines(), self._rendered(documents))
            self._file.write(texts, {**notes, "settings": self._settings})
        if not (self._keeps_journal or tally["failed"]):
            self.journal.path.unlink()
        for left_by_a_kill in path.parent.glob(f".{glob.escape(path.name)}.[0-9]*.partial"):
            left_by_a_kill.unlink()
        return tally

    def _check_former(self, documents: JobInput, settings: Any) -> None:
        """The records of a run that version 0.1 or 0.2 finished are the user's to keep."""
        left = sum(1 for _ in self.journal.unfinished(documents, settings))
        self._keeps_journal = self._file.path.exists() or not left
        if self._file.path.exists():
            self._file.adopt(self._rendered(documents))
            try:
                self._file.check()
            except CpmiError:
                raise CpmiError(
                    f"{self._file.path}: was changed after it was written, or has the columns of "
                    "an earlier release; move it away and run again, which redoes no work"
                ) from None

    def _earlier_lines(self) -> Iterator[str]:
        if self.written:
            with self._file.path.open(encoding="utf-8", newline="") as file:
                size = self._earlier.get("characters")
                yield from file if size is None else [file.read(size)]

    def _rendered(self, documents: JobInput) -> Iterator[str]:
        job, records = self._job, self.journal.records()
        if self._format == "text":  # Only a table needs the documents to be read again.
            return (printable(job.as_text(record)) for record in records)
        pairs = enumerate(zip(documents, records, strict=False), start=self.written)
        return (render(job, self._format, index, *pair) for index, pair in pairs)


def open_output(job: Job[R], inputs: Sequence[Path]) -> RecordsOutput[R]:
    path, asked = job.args.output, job.args.format
    if any(path.resolve().is_relative_to(each.resolve()) for each in inputs):
        raise CpmiError(f"{path}: the output may not be the input, or lie inside it")
    refuse_special_file(path)
    journal = Journal(path, job.kind)
    # Versions 0.1 and 0.2 wrote JSON Lines under any name, and such a run goes on as it began.
    if asked in (None, "jsonl") and journal.is_begun():
        return RecordsOutput(journal)
    form = output_format(path, FORMATS, asked) or job.default_format()
    return RecordsOutput(journal) if form == "jsonl" else RenderedOutput(job, path, form)
