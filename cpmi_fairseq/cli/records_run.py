"""What `summarize` and `score` share: documents in, records out, in order and resumable."""

import argparse
import sys
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from cpmi_fairseq.cli.model_options import add_model_options, checked_settings, load_summarizer
from cpmi_fairseq.cli.workers import Worker
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.files import staged
from cpmi_fairseq.core.records import Document, Record
from cpmi_fairseq.files.documents import LAYOUTS, DocumentFile, open_documents
from cpmi_fairseq.files.journal import Journal, append
from cpmi_fairseq.files.results import json_line

if TYPE_CHECKING:
    from cpmi_fairseq.api import Summarizer

Numbered = Iterable[tuple[int, Document]]


def add_run_options(parser: argparse.ArgumentParser, default_format: str) -> None:
    parser.add_argument(
        "input",
        metavar="INPUT",
        help=".jsonl or .csv (a record each), .source (a line each), .txt or .md (one document), "
        "a folder (a file each), or - for standard input",
    )
    layout = parser.add_mutually_exclusive_group()
    layout.add_argument("--input-format", choices=LAYOUTS, help="override INPUT's file name")
    layout.add_argument(
        "--lines",
        dest="input_format",
        action="store_const",
        const="lines",
        help="read one document a line",
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="write here; run again to resume"
    )
    parser.add_argument("--format", choices=("text", "jsonl"), help=f"default: {default_format}")
    add_model_options(parser)


class RecordsRun:
    def __init__(
        self, args: argparse.Namespace, scoring: bool, as_text: Callable[[Record], str] | None
    ) -> None:
        """`as_text` renders a record for --format text; None is JSON Lines."""
        self._args, self._scoring, self._as_text = args, scoring, as_text
        self._worker = Worker.from_environment()
        self._tally: Counter[str] = Counter()

    def run(self) -> None:
        args = self._args
        checked_settings(args)
        if self._worker.count > 1 and (args.output is None or args.input == "-"):
            raise CpmiError("several workers need an input file and -o FILE")
        with open_documents(args.input, args.input_format) as documents:
            total = self._check_input(documents)
            if args.output is None:
                self._print(documents, total)
            else:
                self._write(documents, args.output)

    def _check_input(self, documents: DocumentFile) -> int:
        """Read it all once, so that a fault shows at once and not hours in."""
        total = 0
        for document in documents:
            if self._scoring and document.summary is None:
                raise CpmiError(f'{documents.name}: document {document.id} has no "summary"')
            total += 1
        if total == 0:
            raise CpmiError(f"{documents.name}: holds no documents")
        return total

    def _print(self, documents: DocumentFile, total: int) -> None:
        for record in self._records(load_summarizer(self._args), enumerate(documents), total):
            text = self._as_text(record) if self._as_text else json_line(record.to_json())
            with tqdm.external_write_mode():
                print(text, end="", flush=True)

    def _write(self, documents: DocumentFile, output: Path) -> None:
        worker, journal = self._worker, self._journal(documents, output)
        with journal.locked() if worker.leads else nullcontext(), worker.joined():
            summarizer = load_summarizer(self._args)
            settings = summarizer.describe(scoring=self._scoring)

            def share() -> Numbered:
                todo = journal.unfinished(documents, settings)
                return (item for item in todo if worker.owns(item[0]))

            total = sum(1 for _ in share())
            with journal.appending(alone=worker.count == 1) as file:
                for record in self._records(summarizer, share(), total):
                    append(file, record)
            worker.wait_for_all()
            if worker.leads:
                journal.merge_parts()
                if next(journal.unfinished(documents, settings), None):
                    raise CpmiError(f"{output}: records are missing; workers must share its folder")
                if self._as_text:
                    with staged(output) as scratch, scratch.open("w", encoding="utf-8") as text:
                        text.writelines(map(self._as_text, journal.records()))

    def _journal(self, documents: DocumentFile, output: Path) -> Journal:
        if output.resolve().is_relative_to(documents.path.resolve()):
            raise CpmiError(f"{output}: the output may not be the input, or lie inside it")
        if output.exists() and not output.is_file():
            raise CpmiError(f"{output}: -o needs a regular file")
        if self._as_text is None:
            return Journal(output)
        # Plain text cannot carry settings or be resumed, so the records are kept beside it.
        records = output.with_name(f"{output.name}.jsonl")
        if output.exists() and output.stat().st_size and not records.exists():
            raise CpmiError(f"{output}: already exists; choose another output file, or delete it")
        return Journal(records)

    def _records(self, summarizer: "Summarizer", todo: Numbered, total: int) -> Iterator[Record]:
        indices: deque[int] = deque()

        def documents() -> Iterator[Document]:
            for index, document in todo:
                indices.append(index)
                yield document

        if self._scoring:
            records = summarizer.stream_scores(documents())
        else:
            records = summarizer.stream(documents(), batch_size=self._args.batch_size)
        started = time.perf_counter()
        hidden = None if self._worker.leads else True  # None: only off a terminal.
        for record in tqdm(records, total=total, unit="doc", leave=False, disable=hidden):
            record.index = indices.popleft()
            self._tally.update(
                documents=1,
                tokens=len(record.tokens),
                gated=sum(record.gated),
                truncated=int(record.truncated),
                unfinished=int(record.unfinished),
                warned=int(bool(record.warnings)),
                empty=int(not record.document),
                review=int(bool(record.review)),
            )
            yield record
        print(self._closing_line(time.perf_counter() - started), file=sys.stderr)

    def _closing_line(self, seconds: float) -> str:
        tally, worker = self._tally, self._worker
        name = f"worker {worker.rank + 1} of {worker.count}: " if worker.count > 1 else ""
        if not tally["documents"]:
            return f"{name}nothing left to do"
        parts = [
            f"{name}{tally['documents']:,} documents in {seconds:.1f} s",
            f"{tally['tokens'] / seconds:.1f} tokens/s",
            f"{tally['gated'] / max(1, tally['tokens']):.1%} of steps gated",
        ]
        kinds = ("truncated", "unfinished", "empty")
        parts += [f"{tally[kind]:,} {kind}" for kind in kinds if tally[kind]]
        parts += [f"{tally['warned']:,} with warnings"] if tally["warned"] else []
        parts += [f"{tally['review']:,} marked for review"] if tally["review"] else []
        return ", ".join(parts)
