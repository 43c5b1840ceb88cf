"""`cpmi repair`: summaries from anywhere, with their unsupported sentences put right."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

from cpmi_fairseq.api.repairer import Repairer
from cpmi_fairseq.cli.checked_output import (
    CHECKED_COUNTS,
    add_checked_options,
    checked_counts,
    review_mark,
    status_of,
)
from cpmi_fairseq.cli.model_options import add_base_url, refuse_flags
from cpmi_fairseq.cli.runner import Job, add_job_options, run_job
from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.errors import one_line_warnings
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.core.settings import FIELDS, PRECISIONS, Settings
from cpmi_fairseq.files.record_kinds import REPAIRS
from cpmi_fairseq.verifying import display

_OF_THE_MODEL = ("precision", "revision", "prompt", "base_url")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_options(parser, "text on a terminal, else jsonl", needs_summary=True)
    add = parser.add_argument
    add("--detector", default="accurate", metavar="NAME", help="as for `cpmi detect`")
    add(
        "--max-risk",
        type=float,
        metavar="X",
        help="change a sentence from this risk on (default: the detector's threshold)",
    )
    tries = FIELDS["mend_tries"]
    add("--mend-tries", type=int, default=tries.default, metavar="N", help=tries.metadata["help"])
    add_checked_options(parser)
    add("--model", help="a model that corrects too (default: only the source's own words are used)")
    add_base_url(parser)
    add("--revision", help="its branch, tag or commit on Hugging Face")
    add("--prompt", metavar="TEXT", help=FIELDS["prompt"].metadata["help"])
    add("--precision", choices=PRECISIONS, help="the summarizer's (default: fp32)")
    add("--device", help="cpu, cuda, cuda:1, ... (default: a GPU if there is one)")


def run(args: argparse.Namespace) -> int:
    Settings().updated({name: getattr(args, name) for name in ("max_risk", "mend_tries", "prompt")})
    if args.model is None:
        refuse_flags(args, _OF_THE_MODEL, "--model")
    return status_of(run_job(_Repair(args)), args)


class _Repair(Job[Record]):
    kind = REPAIRS
    needs_summary = True
    unit = "summaries"

    def default_format(self) -> str:
        return "text" if self.args.output is None and sys.stdout.isatty() else "jsonl"

    def load(self) -> dict[str, Any]:
        from cpmi_fairseq.metrics.checkers.loading import load_checker

        args, summarizer = self.args, None
        if args.model:
            from cpmi_fairseq.api.summarizer import Summarizer

            options = {
                name: value for name in _OF_THE_MODEL if (value := getattr(args, name)) is not None
            }
            with one_line_warnings():
                summarizer = Summarizer.load(
                    args.model, preset="beam", device=args.device, **options
                )
        detector = load_checker(args.detector, device=args.device)
        self._repairer = Repairer(detector, summarizer, args.max_risk, args.mend_tries)
        return self._repairer.describe()

    def process(self, documents: Iterator[Document]) -> Iterator[Record]:
        return self._repairer.stream(documents)

    def count(self, record: Record) -> dict[str, int]:
        return {"changed": bool(record.changes), **checked_counts(record)}

    def remarks(self, tally: Counter[str], seconds: float) -> list[str]:
        actions = (f"{tally[each]:,} {each}" for each in CHECKED_COUNTS if tally[each])
        return [f"{tally['changed']:,} changed", *actions]

    def as_text(self, record: Record) -> str:
        text = display.marked(record, self.args.cite) + display.changes(record)
        return f"{record.id}: {review_mark(record)}{text}\n\n"

    def as_row(self, record: Record, document: Document) -> dict[str, Any]:
        row = {name: getattr(record, name) for name in ("id", "summary", "original", "risk")}
        row |= {"changes": display.changes(record).strip(), "document": document.text}
        return row | {
            "cited": display.marked(record, cite=True),
            "warnings": record.warnings,
            "review": record.review,
        }
