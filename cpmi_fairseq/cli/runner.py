"""Running a job over an input: in order, with progress, resumable, in one process or several."""

import argparse
import itertools
import sys
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, Generic

from tqdm import tqdm

from cpmi_fairseq.cli.input_options import (
    add_input_options,
    add_summary_option,
    open_input,
    open_sources,
)
from cpmi_fairseq.cli.job import Job, JobDocuments
from cpmi_fairseq.cli.job_input import JobInput
from cpmi_fairseq.cli.job_output import FORMATS, open_output, render
from cpmi_fairseq.cli.messages import print_result
from cpmi_fairseq.cli.workers import Worker
from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.terminal import printable
from cpmi_fairseq.files.journal import Journal, append
from cpmi_fairseq.files.record_kinds import R

Numbered = Iterable[tuple[int, Document]]

_PAIRS = (
    "with --summary, its sources: documents, tables or folders; otherwise one table (.jsonl, .csv, "
    "...) with a document and a summary a row, or a result file"
)
_DOCUMENTS = (
    "one document (.txt, .pdf, .docx, .html, ...), a folder of them, "
    "a table (.jsonl, .json, .csv, .xlsx, .parquet), .source (a document a line)"
)


def add_job_options(
    parser: argparse.ArgumentParser, default_format: str, needs_summary: bool = False
) -> None:
    """Add INPUT, the flags that say how to read it, -o and --format."""
    add = parser.add_argument
    inputs = _PAIRS if needs_summary else _DOCUMENTS
    add("input", metavar="INPUT", help=f"{inputs}, or - for standard input")
    if needs_summary:
        add("more_sources", nargs="*", metavar="SOURCE", help="with --summary, further sources")
        add_summary_option(parser)
    add("-o", "--output", type=Path, metavar="FILE", help="write here; run again to resume")
    add(
        "--format",
        choices=FORMATS,
        help=f"default: what the name after -o says, else {default_format}",
    )
    add_input_options(parser)


def run_job(job: Job[Any]) -> Counter[str]:
    """Return the tally of all the input's records, those kept from an earlier run included.

    Of several workers, only the first returns a tally.
    """
    args, worker = job.args, Worker.from_environment()
    if worker.count > 1 and (args.output is None or args.input == "-"):
        raise CpmiError("several workers need an input file and -o FILE")
    with _opened(args, job.needs_summary) as documents:
        job.documents = documents
        run = _Run(job, worker)
        return run.to_standard_output() if args.output is None else run.to_file()


def _opened(args: argparse.Namespace, needs_summary: bool) -> AbstractContextManager[JobDocuments]:
    if not needs_summary:
        return open_input(args)
    if args.summary is not None:
        return open_sources(args, [args.input, *args.more_sources])
    if args.more_sources:
        raise CpmiError("these are sources of one summary; name it with --summary FILE")
    return open_input(args, "jsonl")


class _Run(Generic[R]):
    """The input is read twice: to check it before any model loads, and to process it."""

    def __init__(self, job: Job[R], worker: Worker) -> None:
        self._job, self._worker = job, worker
        self._tally: Counter[str] = Counter()

    def to_standard_output(self) -> Counter[str]:
        job = self._job
        documents = JobInput(job.documents, job.needs_summary)
        form = job.args.format or job.default_format()
        job.load()
        for index, document, record in self._process(enumerate(documents), len(documents)):
            job.keep(index, record)
            with tqdm.external_write_mode():
                print_result(render(job, form, index, document, record))
                if form == "text" and (aside := job.aside(record)):
                    print(printable(aside), file=sys.stderr)
        return self._tally

    def to_file(self) -> Counter[str]:
        job, worker = self._job, self._worker
        output = open_output(job, job.documents.paths)
        journal = output.journal
        documents = JobInput(job.documents, job.needs_summary, output.written)
        with journal.locked() if worker.leads else nullcontext(), worker.joined():
            job.first_stored = next(journal.records(), None)
            settings = job.load()
            output.check(documents, settings)
            if worker.leads and journal.has_failures():
                deque(journal.unfinished(documents, settings), maxlen=0)  # Refuses another run's.
                journal.forget_failures()
            worker.wait_for_all()
            if documents:
                self._fill(journal, documents, settings)
            elif worker.leads:
                print(self._closing_line(0, 0), file=sys.stderr)
            worker.wait_for_all()
            if not worker.leads:
                return Counter()
            return output.finish(documents, self._merge(journal, documents))

    def _fill(self, journal: Journal[R], documents: JobInput, settings: Any) -> None:
        """Add this worker's share of the missing records. A refused journal gains none."""
        owns = self._worker.owns
        if journal.has_parts():  # Then a record to refuse may come after a missing one.
            deque(journal.unfinished(documents, settings), maxlen=0)
        kept = sum(map(owns, journal.positions()))
        left = sum(map(owns, range(len(documents)))) - kept
        share = (item for item in journal.unfinished(documents, settings) if owns(item[0]))
        first = list(itertools.islice(share, 1))  # This checks the records before it.
        with journal.appending(alone=self._worker.count == 1) as file:
            todo = itertools.chain(first, share)
            for index, _, record in self._process(todo, left, kept + documents.written):
                append(file, record, index)

    def _merge(self, journal: Journal[R], documents: JobInput) -> Counter[str]:
        """Join the workers' records, and return their tally."""
        tally: Counter[str] = Counter()
        if not documents:
            return tally
        journal.merge_parts()
        for index, record in enumerate(journal.records(), start=documents.written):
            self._job.keep(index, record)
            tally.update(self._job.count(record), documents=1)
        if tally["documents"] != len(documents):
            raise CpmiError(f"{journal.path}: records are missing; workers must share its folder")
        return tally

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
