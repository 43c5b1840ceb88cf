"""`cpmi repair`: summaries from anywhere, without the sentences that their documents lack."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

from cpmi_fairseq.api.repairer import Repairer
from cpmi_fairseq.cli.model_options import refuse_flags
from cpmi_fairseq.cli.records_run import SENTENCE_ACTIONS, count_actions
from cpmi_fairseq.cli.runner import Job, add_job_options, run_job
from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.errors import one_line_warnings
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.core.settings import FIELDS, PRECISIONS, Settings
from cpmi_fairseq.files.record_kinds import REPAIRS
from cpmi_fairseq.verifying import display

_OF_THE_MODEL = ("precision", "revision", "prompt")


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
    add("--cite", action="store_true", help="in text output, give the evidence as citations")
    add(
        "--model", help="a summarizer to write sentences again (default: only trim, drop and quote)"
    )
    add("--revision", help="its branch, tag or commit on Hugging Face")
    add("--prompt", metavar="TEXT", help=FIELDS["prompt"].metadata["help"])
    add("--precision", choices=PRECISIONS, help="the summarizer's (default: fp32)")
    add("--device", help="cpu, cuda, cuda:1, ... (default: a GPU if there is one)")


def run(args: argparse.Namespace) -> None:
    Settings().updated({name: getattr(args, name) for name in ("max_risk", "mend_tries", "prompt")})
    if args.model is None:
        refuse_flags(args, _OF_THE_MODEL, "--model")
    run_job(_Repair(args))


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

            options = {name: value for name in _OF_THE_MODEL if (value := getattr(args, name))}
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
        return {"changed": bool(record.changes), **count_actions(record)}

    def remarks(self, tally: Counter[str], seconds: float) -> list[str]:
        actions = (f"{tally[each]:,} {each}" for each in SENTENCE_ACTIONS if tally[each])
        return [f"{tally['changed']:,} changed", *actions]

    def as_text(self, record: Record) -> str:
        return f"{record.id}: {display.marked(record, self.args.cite)}{display.changes(record)}\n\n"

    def as_row(self, record: Record, document: Document) -> dict[str, Any]:
        row = {name: getattr(record, name) for name in ("id", "summary", "original", "risk")}
        row |= {"changes": display.changes(record).strip(), "document": document.text}
        return row | {"cited": display.marked(record, cite=True), "warnings": record.warnings}
