"""`cpmi report`: the paper's Tables 2, 3 and 4, and plots of entropy by label."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from cpmi_fairseq.analysis.labelled_tokens import ScoredModel, label_tokens, read_models
from cpmi_fairseq.analysis.table import Table
from cpmi_fairseq.analysis.token_tables import token_tables
from cpmi_fairseq.cli.flagging_options import add_flagging_options, attach_input, find_detections
from cpmi_fairseq.cli.table_output import TableOutput, add_table_output
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.formats import Format
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.corpus.labels import (
    REFERENCE_SYSTEM,
    LabelledText,
    read_word_labels,
    token_labels,
)
from cpmi_fairseq.corpus.traces import text_tokens
from cpmi_fairseq.files.outputs import claim

REPORT_FORMAT = Format("cpmi-report", 1)

_PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="references scored by `cpmi score`: for each model, one file with --lambda 0 "
        "and one with CPMI",
    )
    add("--labels", type=Path, metavar="FILE", help="a span file (.csv) or word labels (.jsonl)")
    add("--system", default=REFERENCE_SYSTEM, help="whose labels to take (default: %(default)s)")
    add_table_output(parser)
    add("--plot", type=Path, metavar="FILE", help="plots of entropy by label: .png, .svg or .pdf")
    add_flagging_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.plot and args.plot.suffix.lower() not in _PLOT_SUFFIXES:
        raise CpmiError(f"{args.plot}: a plot's name must end in {', '.join(_PLOT_SUFFIXES)}")
    output = TableOutput(args, "report")
    plot = claim(args.plot, "report") if args.plot else None
    models = read_models(args.files)
    attach_input([run for model in models for run in model.runs], args)
    texts, notes = _find_labels(models, args)
    labelled = [label_tokens(model, found) for model, found in zip(models, texts, strict=True)]
    tables = token_tables(labelled, notes)
    if 2 not in tables:
        print("cpmi: leaving out Tables 2 and 3: no file was scored with CPMI", file=sys.stderr)
    output.write(_render(tables, output.style))
    if plot:
        from cpmi_fairseq.analysis.entropy_plots import write_entropy_plots

        write_entropy_plots(labelled, plot)


def _find_labels(
    models: Sequence[ScoredModel], args: argparse.Namespace
) -> tuple[list[list[LabelledText | None]], list[str]]:
    """The labels of each model's records, and notes that say where they came from."""
    given = read_word_labels(args.labels, args.system) if args.labels else {}
    records = [record for model in models for record in model.records]
    _check_labels(records, given, args)
    detections = find_detections([record for record in records if record.id not in given], args)
    origin_of = {}

    def labels_of(record: Record) -> LabelledText | None:
        if record.id in given:
            origin_of[record.id] = f"Labels from {args.labels.name}"
            return given[record.id]
        if found := detections.get(record):
            origin_of[record.id] = f"Labels from the detector ({found.detector})"
            return LabelledText(record.id, found.words, found.flagged)
        origin_of[record.id] = "Left out for want of labels"
        return None

    texts = [[labels_of(record) for record in model.records] for model in models]
    counts = Counter(origin_of.values())
    return texts, [
        f"{origin}: {count:,} of {len(origin_of):,} summaries." for origin, count in counts.items()
    ]


def _check_labels(
    records: Sequence[Record], given: Mapping[str, LabelledText], args: argparse.Namespace
) -> None:
    """Refuse labels that do not fit the records, before the slow detector runs."""
    if given and not any(record.id in given for record in records):
        raise CpmiError(
            f"{args.labels}: labels none of the scored summaries; its first id is "
            f"{next(iter(given))!r}, theirs is {records[0].id!r}"
        )
    for record in records:
        if record.id in given:
            token_labels(text_tokens(record), given[record.id])
        elif text_tokens(record) and not record.summary and not args.no_detector:
            raise CpmiError(
                f"id {record.id!r} has neither labels nor a summary for the detector to read; "
                "give --labels, and --no-detector to leave out the summaries that they lack"
            )


def _render(tables: Mapping[int, Table], style: str) -> str:
    if style != "json":
        return "\n".join(table.render(style) for table in tables.values())
    report = {"tables": {number: table.to_json() for number, table in tables.items()}}
    return json.dumps(REPORT_FORMAT.stamp(report), indent=2, ensure_ascii=False) + "\n"
