"""What `summarize` and `repair` share: their flags for checked summaries, and their tally."""

import argparse
from collections import Counter

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.detection.verdict import UNCHECKED
from cpmi_fairseq.files.summaries import REVIEW_MARK
from cpmi_fairseq.verifying.editing import ACTIONS, KEPT

NEEDS_REVIEW = 1
# What the closing line counts, where there are any.
CHECKED_COUNTS = ("sentences kept", *ACTIONS[1:], "left unchecked", "marked for review", "failed")


def add_checked_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--cite",
        action="store_true",
        default=None,
        help="in text output, give the evidence as citations",
    )
    add(
        "--fail-on-review",
        action="store_true",
        help="exit with status 1 if any summary is marked for review, or is still unsupported",
    )


def checked_counts(record: Record) -> Counter[str]:
    """A record's part in CHECKED_COUNTS, and under "doubted" whether it fails the gate."""
    sentences = record.sentences or ()
    return Counter(change["action"] for change in record.changes or ()) + Counter(
        {
            "sentences kept": sum(each["action"] == KEPT for each in sentences),
            "left unchecked": sum(each.get("verdict") == UNCHECKED for each in sentences),
            "marked for review": int(bool(record.review)),
            "failed": int(bool(record.error)),
            "doubted": int(bool(record.review) or record.supported is False),
        }
    )


def review_mark(record: Record) -> str:
    return f"{REVIEW_MARK} " if record.review else ""


def status_of(tally: Counter[str], args: argparse.Namespace) -> int:
    if failed := tally["failed"]:
        again = "; run again to ask for just those" if args.output else ""
        raise CpmiError(f"no summary for {failed:,} of {tally['documents']:,} documents{again}")
    return NEEDS_REVIEW if args.fail_on_review and tally["doubted"] else 0
