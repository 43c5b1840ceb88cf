"""The options that `report` and `view` share: the source documents, and what flags words."""

import argparse
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from cpmi_fairseq.analysis.detections import Detections
from cpmi_fairseq.analysis.systems import System, attach_documents
from cpmi_fairseq.cli.input_options import add_input_options, open_input
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.core.settings import PRECISIONS
from cpmi_fairseq.detection.records import read_detections


def add_flagging_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--input", metavar="FILE", help="the documents, if the records lack them")
    add_input_options(parser)
    group = parser.add_argument_group("detector")
    group.add_argument(
        "--detections",
        action="extend",
        nargs="+",
        type=Path,
        default=[],
        metavar="FILE",
        help="files from `cpmi detect`; the detector runs only on summaries that they lack",
    )
    choice = group.add_mutually_exclusive_group()
    choice.add_argument(
        "--detector", metavar="NAME", help="accurate (the default), fast, or another checker"
    )
    choice.add_argument("--no-detector", action="store_true", help="never run a detector")
    group.add_argument("--precision", choices=PRECISIONS, help="default: as for `cpmi detect`")
    group.add_argument("--device", help="cpu, cuda or cuda:N (default: a GPU if there is one)")


def attach_input(systems: Iterable[System], args: argparse.Namespace) -> None:
    if args.input is None:
        return
    with open_input(args) as documents:
        ids = [document.id for document in documents]
        known = set(ids)
        for system in systems:
            attach_documents(system, documents)
            # fairseq-generate numbers its records, while labels and detections go by id.
            for record in system.records:
                if record.id not in known:
                    record.id = ids[record.index]


def find_detections(records: Sequence[Record], args: argparse.Namespace) -> Detections:
    detections = Detections(found for path in args.detections for found in read_detections(path))
    missing = detections.missing(records)
    if not missing or args.no_detector:
        if missing and args.detections:
            print(f"cpmi: warning: the detections lack {len(missing):,} summaries", file=sys.stderr)
        return detections
    for record in missing:
        if record.document is None:
            raise CpmiError(
                f"id {record.id!r} has no document for the detector to read; "
                "give --input, or do without it with --no-detector"
            )
    print(f"cpmi: running the detector on {len(missing):,} summaries", file=sys.stderr)
    from cpmi_fairseq.metrics.checkers.loading import load_checker

    detections.detect(missing, load_checker(args.detector, args.precision, args.device))
    return detections
