"""`cpmi summarize`: a summary of each document."""

import argparse

from cpmi_fairseq.cli.model_options import (
    add_batch_size,
    add_model_options,
    asked_settings,
    refuse_flags,
)
from cpmi_fairseq.cli.records_run import RecordsRun, add_gated_share, one_line, with_citations
from cpmi_fairseq.cli.runner import add_job_options
from cpmi_fairseq.core.settings import FIELDS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_options(parser, "text on standard output and jsonl in a file")
    add_model_options(parser, FIELDS)
    add_batch_size(parser)
    add_gated_share(parser)
    parser.add_argument(
        "--cite",
        action="store_true",
        default=None,
        help="with --preset verified, give each sentence's evidence as citations in text output",
    )


def run(args: argparse.Namespace) -> None:
    if not asked_settings(args).get("verify"):
        refuse_flags(args, ("cite", "max_risk", "mend_tries"), "--preset verified")
    as_text = with_citations if args.cite else one_line
    RecordsRun(args, scoring=False, as_text=as_text).run()
