"""`cpmi summarize`: a summary of each document."""

import argparse

from cpmi_fairseq.cli.records_run import RecordsRun, add_run_options, one_line, with_citations
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.presets import preset_changes
from cpmi_fairseq.core.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_options(parser, "text on standard output and jsonl in a file")
    parser.add_argument(
        "--cite",
        action="store_true",
        help="with --preset verified, give each sentence's evidence as citations in text output",
    )


def run(args: argparse.Namespace) -> None:
    settings = Settings().updated(preset_changes(args.preset)).updated({"verify": args.verify})
    if args.cite and not settings.verify:
        raise CpmiError("--cite needs --preset verified, which finds the evidence")
    as_text = with_citations if args.cite else one_line
    RecordsRun(args, scoring=False, as_text=as_text).run()
