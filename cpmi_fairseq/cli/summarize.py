"""`cpmi summarize`: a summary of each document."""

import argparse

from cpmi_fairseq.cli.records_run import RecordsRun, add_run_options, one_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_options(parser, "text on standard output and in a .txt file, and jsonl in any other")


def run(args: argparse.Namespace) -> None:
    text_by_default = args.output is None or args.output.suffix.lower() == ".txt"
    is_text = args.format == "text" if args.format else text_by_default
    RecordsRun(args, scoring=False, as_text=one_line if is_text else None).run()
