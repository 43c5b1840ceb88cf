"""`cpmi summarize`: a summary of each document."""

import argparse

from cpmi_fairseq.cli.checked_output import add_checked_options, review_mark, status_of
from cpmi_fairseq.cli.model_options import (
    add_base_url,
    add_batch_size,
    add_model_options,
    asked_settings,
    checks_by_default,
    refuse_flags,
)
from cpmi_fairseq.cli.records_run import RecordsRun, add_gated_share
from cpmi_fairseq.cli.runner import add_job_options
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.core.settings import FIELDS
from cpmi_fairseq.verifying import display


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_options(parser, "text on standard output and jsonl in a file")
    add_model_options(parser, FIELDS)
    add_base_url(parser)
    add_batch_size(parser)
    add_gated_share(parser)
    add_checked_options(parser)


def run(args: argparse.Namespace) -> int:
    asked = asked_settings(args)
    if not (asked.get("verify") or checks_by_default(args)):
        needed = "checking, which the preset or the rule's flags turn off; add --verify"
        refuse_flags(args, ("cite", "max_risk", "mend_tries"), needed)
        if args.fail_on_review and "review_above" not in asked:
            raise CpmiError(f"--fail-on-review needs {needed}")
    as_text = _with_citations if args.cite else _as_list if asked.get("bullets") else _one_line
    return status_of(RecordsRun(args, scoring=False, as_text=as_text).run(), args)


def _one_line(record: Record) -> str:
    return review_mark(record) + " ".join(display.marked(record).split()) + "\n"


def _as_list(record: Record) -> str:
    return (review_mark(record) + "\n").lstrip() + display.marked(record) + "\n\n"


def _with_citations(record: Record) -> str:
    return (
        review_mark(record) + display.marked(record, cite=True) + display.changes(record) + "\n\n"
    )
