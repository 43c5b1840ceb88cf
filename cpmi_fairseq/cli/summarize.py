"""cpmi summarize"""

import argparse

from cpmi_fairseq.cli.records_run import RecordsRun, add_run_options
from cpmi_fairseq.core.records import Record


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_options(parser, "text on standard output and in a .txt file, otherwise jsonl")


def run(args: argparse.Namespace) -> None:
    text_by_default = args.output is None or args.output.suffix.lower() == ".txt"
    is_text = args.format == "text" if args.format else text_by_default
    RecordsRun(args, scoring=False, as_text=_one_line if is_text else None).run()


def _one_line(record: Record) -> str:
    return ("[REVIEW] " if record.review else "") + " ".join(record.summary.split()) + "\n"
