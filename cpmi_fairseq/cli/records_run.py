"""The job of `summarize` and `score`: a result record for each document."""

import argparse
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from cpmi_fairseq.cli.checked_output import CHECKED_COUNTS, checked_counts
from cpmi_fairseq.cli.messages import tell
from cpmi_fairseq.cli.model_options import asked_settings, load_summarizer
from cpmi_fairseq.cli.part_progress import PartProgress
from cpmi_fairseq.cli.runner import Job, run_job
from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.core.retired_settings import lost_in_migration, migrated
from cpmi_fairseq.core.version import VERSION
from cpmi_fairseq.files.record_kinds import RESULTS, with_max_len_asked
from cpmi_fairseq.verifying.display import changes, marked

# What the closing line counts, where there are any.
_COUNTED: dict[str, Callable[[Record], object]] = {
    "truncated (--whole reads them whole)": lambda record: record.truncated,
    "unfinished": lambda record: record.unfinished,
    "empty": lambda record: not record.document,
    "with warnings": lambda record: record.warnings,
}


def add_gated_share(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--gated-share",
        type=float,
        metavar="X",
        help="set tau so that this share of steps, from 0 to 1, is gated on the first documents",
    )


class RecordsRun(Job[Record]):
    kind = RESULTS

    def __init__(
        self, args: argparse.Namespace, scoring: bool, as_text: Callable[[Record], str]
    ) -> None:
        """`as_text` renders a record as text."""
        super().__init__(args)
        self.needs_summary, self._as_text = scoring, as_text

    def run(self) -> Counter[str]:
        self._asked = asked_settings(self.args)
        self._share = self.args.gated_share
        if self._share is not None and self.args.tau is not None:
            raise CpmiError("--gated-share sets tau; give one of the two")
        if self._share is not None and not 0 < self._share <= 1:
            raise CpmiError(f"--gated-share must be above 0 and at most 1, not {self._share}")
        self._parts = PartProgress(self.args.output)
        tally = run_job(self)
        # Only the first worker has a tally, and only when all are done.
        if tally and not tally["failed"]:
            self._parts.clear()
        return tally

    def default_format(self) -> str:
        return "jsonl" if self.args.output or self.needs_summary else "text"

    def load(self) -> dict[str, Any]:
        self.summarizer = load_summarizer(self.args, exact=self.needs_summary)
        if self.first_stored and self.first_stored.cpmi_version != VERSION:
            self._go_on_with(self.first_stored)
        if self._share is not None:
            # From the start of the whole input, so that all workers and a resumed run agree.
            tau = self.summarizer.find_tau(self.documents, self._share)
            self.summarizer.settings = self.summarizer.settings.updated({"tau": tau})
            print(f"tau {tau} gates {self._share:.0%} of the first steps", file=sys.stderr)
        return self.summarizer.describe(scoring=self.needs_summary)

    def _go_on_with(self, stored: Record) -> None:
        """Defaults may have changed since an earlier release began the run, so its own hold."""
        now = self.summarizer.settings.to_json()
        # Version 0.1 checked nothing, and had no setting for that.
        then = {"verify": False, **migrated(with_max_len_asked(stored.settings))}
        kept = {
            name: value
            for name, value in then.items()
            if name in now and name not in self._asked and value != now[name]
        }
        if kept and not lost_in_migration(stored.settings):
            flexible = {"flexible_min_len": now["flexible_min_len"]}
            self.summarizer.settings = self.summarizer.settings.updated(flexible | kept)
            listed = ", ".join(f"{name} {value}" for name, value in kept.items())
            tell(f"{self.args.output}: going on with the settings that it stored: {listed}")

    def process(self, documents: Iterator[Document]) -> Iterator[Record]:
        if self.needs_summary:
            return self.summarizer.stream_scores(documents)
        records = self.summarizer.stream(
            documents, batch_size=self.args.batch_size, part_store=self._parts
        )
        return map(_reported, records)

    def count(self, record: Record) -> dict[str, int]:
        kinds = {kind: int(bool(applies(record))) for kind, applies in _COUNTED.items()}
        return {
            "tokens": len(record.written("tokens")),
            "gated": sum(record.written("gated")),
            **kinds,
            **checked_counts(record),
        }

    def remarks(self, tally: Counter[str], seconds: float) -> list[str]:
        counted = (
            f"{tally[each]:,} {each}" for each in (*_COUNTED, *CHECKED_COUNTS) if tally[each]
        )
        is_exact = not (self.needs_summary or self.summarizer.settings.verify)
        speed = f"{tally['tokens'] / seconds:.1f} tokens/s"
        gated = f"{tally['gated'] / max(1, tally['tokens']):.1%} of steps gated"
        unchecked = (
            "rated but not corrected" if self.summarizer.settings.detector else "not checked"
        )
        return [*([speed, gated] if tally["tokens"] else []), *counted, *[unchecked] * is_exact]

    def as_text(self, record: Record) -> str:
        return self._as_text(record)

    def aside(self, record: Record) -> str:
        """What was changed stays out of the text, which holds one summary a line."""
        return "" if getattr(self.args, "cite", None) else changes(record).lstrip("\n")

    def as_row(self, record: Record, document: Document) -> dict[str, Any]:
        rating = ("risk", "review") if self.summarizer.settings.detector else ()
        names = ("id", "summary", *rating, "truncated", "unfinished", "warnings")
        row = {name: getattr(record, name) for name in names}
        row["warnings"] = [*record.warnings, *filter(None, [record.error])]
        if self.needs_summary:
            row |= {"logprob": sum(record.logprob), "score": sum(record.score)}
        is_verified = self.summarizer.settings.verify and not self.needs_summary
        cited = (
            {"cited": marked(record, cite=True), "changes": changes(record).strip()}
            if is_verified
            else {}
        )
        return {**row, "document": document.text, **cited}


def _reported(record: Record) -> Record:
    if record.error:
        tell(f"document {record.id}: {record.error}")
    return record
