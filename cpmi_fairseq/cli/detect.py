"""`cpmi detect`: whether each summary's document supports it, sentence by sentence."""

import argparse
import dataclasses
import itertools
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

from cpmi_fairseq.analysis.accuracy import accuracy_report, read_labels
from cpmi_fairseq.cli.messages import tell
from cpmi_fairseq.cli.runner import Job, add_job_options, run_job
from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.settings import PRECISIONS
from cpmi_fairseq.detection import display
from cpmi_fairseq.detection.detector import check_threshold
from cpmi_fairseq.detection.records import Detection
from cpmi_fairseq.detection.resume import DETECTIONS, stale_dismissals
from cpmi_fairseq.detection.reviews import Reviews, read_reviews
from cpmi_fairseq.detection.verdict import UNCHECKED
from cpmi_fairseq.files.documents import DocumentFile

UNSUPPORTED = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_options(parser, "text on a terminal, else jsonl", needs_summary=True)
    add = parser.add_argument
    add(
        "--detector",
        metavar="NAME",
        help="accurate (the default), fast, a file of weights, or another checker's model",
    )
    add("--threshold", type=float, help="unsupported from this risk (default: the detector's)")
    add(
        "--fail-on-unsupported",
        action="store_true",
        help="exit with status 1 if any summary is unsupported, is unchecked or makes no claim; "
        "flags dismissed in a saved review do not count",
    )
    add(
        "--precision",
        choices=PRECISIONS,
        help="default: int8 for accurate or a file of weights on a CPU, else fp32",
    )
    add("--device", help="cpu, cuda, cuda:1, ... (default: a GPU if there is one)")


def run(args: argparse.Namespace) -> int:
    check_threshold(args.threshold)
    job = _Detect(args)
    tally = run_job(job)
    if total := tally["documents"]:
        failed = tally["unsupported"]
        empty = f"; {tally['empty']:,} of them make no claim" if tally["empty"] else ""
        line = f"{failed:,} of {total:,} summaries unsupported ({failed / total:.1%}){empty}"
        if unchecked := tally["unchecked"]:
            line += f"; {unchecked:,} of them could not be checked"
        if dismissed := tally["dismissed"]:
            line += f"; not counted: {dismissed:,} with every flag dismissed"
        print(line, *job.accuracy(), sep="\n", file=sys.stderr)
    return UNSUPPORTED if args.fail_on_unsupported and tally["unsupported"] else 0


class _Detect(Job[Detection]):
    needs_summary = True
    unit = "summaries"

    def __init__(self, args: argparse.Namespace) -> None:
        super().__init__(args)
        self.kind = dataclasses.replace(DETECTIONS, objection=self._objection)

    def default_format(self) -> str:
        return "text" if self.args.output is None and sys.stdout.isatty() else "jsonl"

    def load(self) -> str:
        from cpmi_fairseq.metrics.checkers.loading import load_checker

        args = self.args
        self._risks: dict[int, float] = {}
        self._read_judgements()
        self._detector = load_checker(args.detector, args.precision, args.device, args.threshold)
        # A finished text or CSV file is told from one with other dismissals only by this.
        return self._detector.signature + self._dismissals

    def _read_judgements(self) -> None:
        """Read what people said of the summaries: a review's dismissals and marks, and labels."""
        table = self.documents if isinstance(self.documents, DocumentFile) else None
        reviews = dict(read_reviews(table)) if table else {}
        self._reviews = Reviews(reviews.values())
        self._dismissals = self._reviews.dismissals_digest()
        self._labels: dict[int, bool] = {}
        try:
            self._labels = read_labels(table, reviews) if table else {}
        except CpmiError as error:
            tell(f"warning: {error}, so no accuracy is reported")

    def _objection(self, found: Detection, document: Document, _: str) -> str | None:
        objection = DETECTIONS.objection(found, document, self._detector.signature)
        return objection or stale_dismissals(found, document, self._reviews)

    def process(self, documents: Iterator[Document]) -> Iterator[Detection]:
        to_check, checked = itertools.tee(documents)
        return map(self._reviews.applied, self._detector.detect(to_check), checked)

    def count(self, record: Detection) -> dict[str, int]:
        return {
            "words": len(record.words),
            "flagged": sum(record.flagged),
            "unsupported": not record.passes,
            "dismissed": record.passes and not record.supported,
            "empty": not record.passes and not any(record.flagged),
            "unchecked": not record.passes and display.overall(record) == UNCHECKED,
        }

    def keep(self, index: int, record: Detection) -> None:
        if index in self._labels:
            self._risks[index] = record.risk

    def accuracy(self) -> Iterator[str]:
        if self._labels and self._labels.keys() == self._risks.keys():
            risks = [self._risks[index] for index in self._labels]
            yield from accuracy_report(risks, [*self._labels.values()], self._detector.threshold)

    def remarks(self, tally: Counter[str], seconds: float) -> list[str]:
        return [f"{tally['flagged']:,} of {tally['words']:,} words flagged"]

    def as_text(self, record: Detection) -> str:
        return display.report(record)

    def as_row(self, record: Detection, document: Document) -> dict[str, Any]:
        worst = max(record.sentences, key=lambda sentence: sentence.risk, default=None)
        evidence = worst.evidence if worst else []
        reasons = (each.reason for each in record.sentences if each.reason and not each.supported)
        dismissed = "\n".join(record.sentences[place].text for place in record.dismissed)
        return {
            "id": record.id,
            "summary": document.summary,
            "supported": record.supported,
            "risk": record.risk,
            "flagged_words": sum(record.flagged),
            "marked": display.marked_summary(record),
            "evidence": " […] ".join(each.text for each in evidence),
            "document": document.text,
            "evidence_at": " […] ".join(each.place for each in evidence if each.place),
            "warnings": record.warnings,
            "verdict": display.overall(record),
            "reason": "\n".join(dict.fromkeys(reasons)),
            **({"dismissed": dismissed} if self._dismissals else {}),
        }
