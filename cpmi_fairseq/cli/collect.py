"""cpmi collect"""

import argparse
import dataclasses
import sys
from pathlib import Path

from cpmi_fairseq.cli.input_options import add_input_options, open_input
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.files import staged
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.files.results import json_line, read_results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("traces", nargs="+", type=Path, metavar="TRACE", help="the --cpmi-trace files of one run")
    add("--input", required=True, metavar="FILE", help="the documents that were binarized")
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="a new result file")
    add_input_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.output.exists():
        raise CpmiError(f"{args.output}: already exists; choose another output file, or delete it")
    records = _records_by_index(args.traces)
    count = len(records)
    with (
        open_input(args) as documents,
        staged(args.output) as scratch,
        scratch.open("w", encoding="utf-8") as file,
    ):
        for index, document in enumerate(documents):
            if index not in records:
                raise CpmiError(f"{args.input}: no trace has a summary of document {index + 1}")
            record = dataclasses.replace(
                records.pop(index),
                id=document.id,
                document=document.text,
                reference=document.summary,
                other_references=list(document.other_references) or None,
            )
            file.write(json_line(record.to_json()))
        if records:
            raise CpmiError(f"{args.input}: has fewer documents than the traces' {count}")
    print(f"Wrote {args.output}: {count:,} summaries", file=sys.stderr)


def _records_by_index(traces: list[Path]) -> dict[int, Record]:
    records: dict[int, Record] = {}
    for path in traces:
        for record in read_results(path):
            if record.index in records:
                raise CpmiError(f"{path}: holds a second summary of document {record.index + 1}")
            if record.settings != next(iter(records.values()), record).settings:
                raise CpmiError(f"{path}: was made with other models or settings than {traces[0]}")
            records[record.index] = record
    return records
