"""`cpmi detect`: which words of each summary its document does not support."""

import argparse
import itertools
import sys
import time
from pathlib import Path
from typing import TextIO

from tqdm import tqdm

from cpmi_fairseq import detection
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.settings import PRECISIONS
from cpmi_fairseq.detection.resume import keep_finished
from cpmi_fairseq.files.documents import DocumentFile, open_documents
from cpmi_fairseq.files.journal import Journal
from cpmi_fairseq.files.results import json_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input",
        metavar="INPUT",
        help=".jsonl or .csv with a document and a summary a record, a result file, "
        "or - for standard input",
    )
    parser.add_argument("--input-format", choices=("jsonl", "csv"), help="override INPUT's name")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="write here; run again to resume"
    )
    parser.add_argument(
        "--format",
        choices=("text", "jsonl"),
        default="jsonl",
        help="text shows flagged words in [[brackets]] (default: jsonl)",
    )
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
    layout = args.input_format or ("jsonl" if args.input == "-" else None)
    with open_documents(args.input, layout) as documents:
        total = _count(documents)
        if args.output is None:
            _write(_load(args), documents, range(total), sys.stdout, args.format)
            return
        if args.format == "text":
            raise CpmiError("-o writes JSON Lines; redirect standard output to keep text")
        if args.output.exists() and not args.output.is_file():
            raise CpmiError(f"{args.output}: -o needs a regular file")
        with Journal(args.output).locked(), args.output.open("a", encoding="utf-8") as file:
            detector = _load(args)
            done = keep_finished(args.output, documents, detector.signature)
            _write(detector, documents, range(done, total), file, args.format)


def _count(documents: DocumentFile) -> int:
    """Reading it all first shows a fault before any model is loaded."""
    total = 0
    for document in documents:
        if document.summary is None:
            raise CpmiError(f'{documents.name}: document {document.id} has no "summary" to check')
        total += 1
    if total == 0:
        raise CpmiError(f"{documents.name}: holds no documents")
    return total


def _load(args: argparse.Namespace) -> detection.Detector:
    return detection.load_detector(
        args.detector, precision=args.precision, device=args.device, threshold=args.threshold
    )


def _write(
    detector: detection.Detector, documents: DocumentFile, todo: range, file: TextIO, format_: str
) -> None:
    started, words, flagged = time.perf_counter(), 0, 0
    detections = detector.detect(itertools.islice(documents, todo.start, None))
    for found in tqdm(detections, total=len(todo), unit="doc", leave=False, disable=None):
        with tqdm.external_write_mode():
            file.write(_as_text(found) if format_ == "text" else json_line(found.to_json()))
            file.flush()
        words, flagged = words + len(found.words), flagged + sum(found.flagged)
    print(
        f"{len(todo):,} summaries in {time.perf_counter() - started:.1f} s, "
        f"{flagged:,} of {words:,} words flagged"
        + (f", {todo.start:,} summaries kept from an earlier run" if todo.start else ""),
        file=sys.stderr,
    )


def _as_text(found: detection.Detection) -> str:
    runs = itertools.groupby(zip(found.words, found.flagged, strict=True), lambda pair: pair[1])
    texts = ((" ".join(word for word, _ in run), flagged) for flagged, run in runs)
    return " ".join(f"[[{text}]]" if flagged else text for text, flagged in texts) + "\n"
