"""`cpmi detect`: which words of each summary its document does not support."""

import argparse
import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any

from cpmi_fairseq import detection
from cpmi_fairseq.cli.runner import Job, add_job_options, run_job
from cpmi_fairseq.core.records import Document
from cpmi_fairseq.core.settings import PRECISIONS
from cpmi_fairseq.detection.resume import DETECTIONS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_options(parser, "jsonl; text shows flagged words in [[brackets]]", needs_summary=True)
    parser.add_argument(
        "--detector",
        metavar="MODEL",
        help="a token classifier, or a file of coefficients, in place of the default",
    )
    parser.add_argument(
        "--threshold", type=float, help="flag words from this probability (default: the detector's)"
    )
    parser.add_argument("--precision", choices=PRECISIONS, default="fp32", help="default: fp32")
    parser.add_argument("--device", help="cpu, cuda, cuda:1, ... (default: a GPU if there is one)")


def run(args: argparse.Namespace) -> None:
    run_job(_Detect(args))


class _Detect(Job[detection.Detection]):
    kind = DETECTIONS
    needs_summary = True
    unit = "summaries"

    def load(self) -> str:
        args = self.args
        self._detector = detection.load_detector(
            args.detector, precision=args.precision, device=args.device, threshold=args.threshold
        )
        return self._detector.signature

    def process(self, documents: Iterator[Document]) -> Iterator[detection.Detection]:
        return self._detector.detect(documents)

    def count(self, record: detection.Detection) -> dict[str, int]:
        return {"words": len(record.words), "flagged": sum(record.flagged)}

    def remarks(self, tally: Counter[str], seconds: float) -> list[str]:
        return [f"{tally['flagged']:,} of {tally['words']:,} words flagged"]

    def as_text(self, record: detection.Detection) -> str:
        pairs = zip(record.words, record.flagged, strict=True)
        runs = itertools.groupby(pairs, lambda pair: pair[1])
        texts = ((" ".join(word for word, _ in run), flagged) for flagged, run in runs)
        return " ".join(f"[[{text}]]" if flagged else text for text, flagged in texts) + "\n"

    def as_row(self, record: detection.Detection, document: Document) -> dict[str, Any]:
        return {
            "id": record.id,
            "summary": document.summary,
            "flagged_words": sum(record.flagged),
            "marked": self.as_text(record).strip(),
            "document": document.text,
        }
