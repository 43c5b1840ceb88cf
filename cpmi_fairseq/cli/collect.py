"""cpmi collect"""

import argparse
import dataclasses
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from cpmi_fairseq.cli.input_options import add_input_options, open_input
from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.core.source_files import files_to_json
from cpmi_fairseq.files.output_names import output_format
from cpmi_fairseq.files.outputs import claim
from cpmi_fairseq.files.results import json_line, read_results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("traces", nargs="+", type=Path, metavar="TRACE", help="the --cpmi-trace files of one run")
    add("--input", required=True, metavar="FILE", help="the documents that were binarized")
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="the result file")
    add_input_options(parser)


def run(args: argparse.Namespace) -> None:
    output_format(args.output, ["jsonl"])
    output = claim(args.output, "collect")
    records = _records_by_index(args.traces)
    with open_input(args) as documents:
        output.write(_joined_lines(records, documents, args.input))
    print(f"Wrote {args.output}: {len(records):,} summaries", file=sys.stderr)


def _joined_lines(
    records: dict[int, Record], documents: Iterable[Document], name: str
) -> Iterator[str]:
    index = -1
    for index, document in enumerate(documents):
        if index not in records:
            raise CpmiError(f"{name}: no trace has a summary of document {index + 1}")
        record = dataclasses.replace(
            records[index],
            id=document.id,
            document=document.text,
            files=files_to_json(document.files),
            reference=document.summary,
            other_references=list(document.other_references) or None,
        )
        yield json_line(record.to_json())
    if index + 1 < len(records):
        raise CpmiError(f"{name}: has fewer documents than the traces' {len(records)}")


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
