"""`cpmi detect`: which words of each summary its document does not support."""

import argparse
import itertools
import sys
import time
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.formats import parse_json
from cpmi_fairseq.core.records import Document
from cpmi_fairseq.core.settings import PRECISIONS
from cpmi_fairseq.data.documents import LAYOUTS, open_documents
from cpmi_fairseq.data.results import json_line
from cpmi_fairseq.metrics.detection import Detection, load_detector
from cpmi_fairseq.metrics.detection.detector import source_digest, summary_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input", help="documents with their summaries, or a result file; - is standard input"
    )
    parser.add_argument(
        "-o", "--output", type=Path, help="write here, and resume an unfinished file"
    )
    parser.add_argument("--input-format", choices=LAYOUTS[:2], help="default: by the file's name")
    parser.add_argument(
        "--detector", help="a token classifier or a file of coefficients, in place of the default"
    )
    parser.add_argument("--threshold", type=float, help="flag words from this probability on")
    parser.add_argument("--precision", choices=PRECISIONS, default="fp32")
    parser.add_argument("--device", help="default: a GPU if there is one")


def run(args: argparse.Namespace) -> None:
    from tqdm import tqdm

    layout = args.input_format or ("jsonl" if args.input == "-" else None)
    with ExitStack() as stack:
        documents = stack.enter_context(open_documents(args.input, layout))
        total = sum(1 for _ in map(summary_of, documents))
        if total == 0:
            raise CpmiError(f"{documents.name}: holds no documents")
        detector = load_detector(
            args.detector, precision=args.precision, device=args.device, threshold=args.threshold
        )
        done, output = 0, sys.stdout
        if args.output is not None:
            done = _keep_finished(args.output, documents, detector.signature)
            args.output.parent.mkdir(parents=True, exist_ok=True)
            output = stack.enter_context(args.output.open("a", encoding="utf-8"))
        started = time.perf_counter()
        detections = detector.detect(itertools.islice(documents, done, None))
        for detection in tqdm(detections, total=total, initial=done, disable=None, leave=False):
            print(json_line(detection.to_json()), end="", file=output, flush=True)
    kept = f", {done} kept from an earlier run" if done else ""
    print(
        f"checked {total - done} summaries in {time.perf_counter() - started:.1f} s{kept}",
        file=sys.stderr,
    )


def _keep_finished(path: Path, documents: Iterable[Document], signature: str) -> int:
    """Count the records that this very job has written, and drop a half-written last one."""
    if not path.is_file():
        return 0
    count = size = 0
    expected = iter(documents)
    with path.open("r+b") as file:
        for line in file:
            opening = b'{"format": "cpmi-detection"'
            if not line.endswith(b"\n") and opening.startswith(line[: len(opening)]):
                file.truncate(size)
                break
            if not _is_record_of(line, next(expected, None), signature):
                raise CpmiError(
                    f"{path}, line {count + 1}: not written from this input by this detector; "
                    "remove the file or choose another"
                )
            count, size = count + 1, size + len(line)
    return count


def _is_record_of(line: bytes, document: Document | None, signature: str) -> bool:
    try:
        found = Detection.from_json(parse_json(line, ""), "")
    except CpmiError:
        return False
    return document is not None and (found.id, found.words, found.source, found.detector) == (
        document.id,
        summary_of(document).split(),
        source_digest(document),
        signature,
    )
