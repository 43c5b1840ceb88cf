"""Running a job over an input: in order, with progress, resumable, in one process or several."""

import argparse
import sys
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Generic

from tqdm import tqdm

from cpmi_fairseq.cli.input_options import add_input_options, open_input
from cpmi_fairseq.cli.job import Job
from cpmi_fairseq.cli.job_output import FORMATS, JobOutput
from cpmi_fairseq.cli.workers import Worker
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.records import Document
from cpmi_fairseq.files.documents import DocumentFile
from cpmi_fairseq.files.journal import append
from cpmi_fairseq.files.record_kinds import R

Numbered = Iterable[tuple[int, Document]]

_PAIRS = "a table (.jsonl, .csv, ...) with a document and a summary a row, a result file"
_DOCUMENTS = (
    "one document (.txt, .pdf, .docx, .html), a folder of them, "
    "a table (.jsonl, .json, .csv, .xlsx, .parquet), .source (a document a line)"
)


def add_job_options(
    parser: argparse.ArgumentParser, default_format: str, needs_summary: bool = False
) -> None:
    """Add INPUT, the flags that say how to read it, -o and --format."""
    add = parser.add_argument
    inputs = _PAIRS if needs_summary else _DOCUMENTS
    add("input", metavar="INPUT", help=f"{inputs}, or - for standard input")
    add("-o", "--output", type=Path, metavar="FILE", help="write here; run again to resume")
    add("--format", choices=FORMATS, help=f"default: csv in a .csv file, else {default_format}")
    add_input_options(parser)


def run_job(job: Job[Any]) -> Counter[str]:
    """Return the tally of all the input's records, those kept from an earlier run included.

    Of several workers, only the first returns a tally.
    """
    args, worker = job.args, Worker.from_environment()
    if worker.count > 1 and (args.output is None or args.input == "-"):
        raise CpmiError("several workers need an input file and -o FILE")
    with open_input(args, "jsonl" if job.needs_summary else "text") as documents:
        job.documents = documents
        run = _Run(job, worker, documents)
        return run.to_standard_output() if args.output is None else run.to_file()


class _Run(Generic[R]):
    def __init__(self, job: Job[R], worker: Worker, documents: DocumentFile) -> None:
        self._job, self._worker, self._documents = job, worker, documents
        self._output = JobOutput(job)
        self._total = self._check_input()
        self._tally: Counter[str] = Counter()

    def to_standard_output(self) -> Counter[str]:
        self._job.load()
        for index, document, record in self._process(enumerate(self._documents), self._total):
            self._job.keep(index, record)
            with tqdm.external_write_mode():
                print(self._output.render(index, document, record), end="", flush=True)
        return self._tally

    def to_file(self) -> Counter[str]:
        worker, documents = self._worker, self._documents
        journal = self._output.journal(documents.path)
        with journal.locked() if worker.leads else nullcontext(), worker.joined():
            settings = self._job.load()

            def share() -> Numbered:
                todo = journal.unfinished(documents, settings)
                return (item for item in todo if worker.owns(item[0]))

            left = sum(1 for _ in share())
            kept = sum(map(worker.owns, range(self._total))) - left
            with journal.appending(alone=worker.count == 1) as file:
                for index, _, record in self._process(share(), left, kept):
                    append(file, record, index)
            worker.wait_for_all()
            whole: Counter[str] = Counter()
            if worker.leads:
                journal.merge_parts()
                if next(journal.unfinished(documents, settings), None):
                    raise CpmiError(
                        f"{journal.path}: records are missing; workers must share its folder"
                    )
                self._output.finish(journal, documents)
                for index, record in enumerate(journal.records()):
                    self._job.keep(index, record)
                    whole.update(self._job.count(record), documents=1)
            return whole

    def _check_input(self) -> int:
        """Read the whole input once, so that a fault shows before any model is loaded."""
        name, total = self._documents.name, 0
        for document in self._documents:
            if self._job.needs_summary and document.summary is None:
                raise CpmiError(
                    f'{name}: document {document.id} has no "summary"; '
                    "if its column has another name, give --summary-column"
                )
            if self._job.needs_summary and document.other_references:
                raise CpmiError(f"{name}: document {document.id} has several summaries, not one")
            total += 1
        if total == 0:
            raise CpmiError(f"{name}: holds no documents")
        return total

    def _process(
        self, todo: Numbered, total: int, kept: int = 0
    ) -> Iterator[tuple[int, Document, R]]:
        pending: deque[tuple[int, Document]] = deque()

        def documents() -> Iterator[Document]:
            for item in todo:
                pending.append(item)
                yield item[1]

        started = time.perf_counter()
        hidden = None if self._worker.leads else True  # None: only off a terminal.
        records = self._job.process(documents())
        for record in tqdm(records, total=total, unit="doc", leave=False, disable=hidden):
            self._tally.update(self._job.count(record), documents=1)
            yield *pending.popleft(), record
        print(self._closing_line(time.perf_counter() - started, kept), file=sys.stderr)

    def _closing_line(self, seconds: float, kept: int) -> str:
        job, tally, worker = self._job, self._tally, self._worker
        name = f"worker {worker.rank + 1} of {worker.count}: " if worker.count > 1 else ""
        if not tally["documents"]:
            return f"{name}nothing left to do"
        parts = [f"{name}{tally['documents']:,} {job.unit} in {seconds:.1f} s"]
        parts += job.remarks(tally, seconds)
        parts += [f"{kept:,} {job.unit} kept from an earlier run"] if kept else []
        return ", ".join(parts)
