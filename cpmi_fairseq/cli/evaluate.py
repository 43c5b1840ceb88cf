"""`cpmi evaluate`: a table of metrics for one or more result files."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from cpmi_fairseq.analysis.evaluation import evaluate, obstacle, warnings
from cpmi_fairseq.analysis.metrics_table import render_evaluation
from cpmi_fairseq.analysis.systems import (
    System,
    aligned,
    attach_documents,
    attach_references,
    read_systems,
    require_one_each,
)
from cpmi_fairseq.cli.input_options import add_input_options, columns_of_results, open_input
from cpmi_fairseq.cli.messages import tell
from cpmi_fairseq.cli.metric_options import (
    add_metric_options,
    metric_cache,
    metric_options,
)
from cpmi_fairseq.cli.number_types import at_least
from cpmi_fairseq.cli.table_output import TableOutput, add_table_output
from cpmi_fairseq.core.settings import PRECISIONS
from cpmi_fairseq.files.documents import DocumentFile, open_documents
from cpmi_fairseq.metrics.registry import METRICS
from cpmi_fairseq.metrics.statistics import DEFAULT_RESAMPLES, DEFAULT_SEED


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="results; the first is the baseline")
    add(
        "--metrics",
        type=_metric_names,
        metavar="A,B",
        help=f"any of {', '.join(METRICS)} (default: all that the records allow)",
    )
    add("--names", type=_items, metavar="A,B", help="the systems' names (default: the files')")
    add("--input", metavar="FILE", help="documents, and references under `summary`, joined by id")
    add_input_options(parser)
    add(
        "--references",
        action="append",
        default=[],
        metavar="FILE",
        help="references, one a line, in input order; repeat it for several a document",
    )
    add("--limit", type=at_least(1), metavar="N", help="use only the first N documents")
    add_table_output(parser)
    add("--resamples", type=at_least(1), default=DEFAULT_RESAMPLES, help="default: %(default)s")
    add("--seed", type=at_least(0), default=DEFAULT_SEED, help="default: %(default)s")
    add("--precision", choices=PRECISIONS, default="fp32", help="of the judge and the detector")
    add("--device", help="cpu, cuda or cuda:N (default: a GPU if there is one)")
    add_metric_options(parser)


def run(args: argparse.Namespace) -> None:
    output = TableOutput(args, "evaluate")
    systems = _read(args)
    for warning in warnings(systems):
        tell(f"warning: {warning}")
    evaluation = evaluate(
        systems,
        args.metrics or _allowed_metrics(systems),
        metric_options(args),
        cache=metric_cache(args),
        resamples=args.resamples,
        seed=args.seed,
    )
    output.write(render_evaluation(evaluation, output.style))


def _read(args: argparse.Namespace) -> list[System]:
    systems = read_systems(args.files, args.names, columns_of_results(args))

    def attach_all(texts: DocumentFile, attach: Callable[[System, DocumentFile], None]) -> None:
        for system in systems:
            attach(system, texts)
            if args.limit is None:
                require_one_each(system, texts)

    if args.input:
        with open_input(args) as documents:
            attach_all(documents, attach_documents)
    for number, source in enumerate(args.references):
        with open_documents(source, "lines") as references:
            attach_all(references, partial(attach_references, further=number > 0))
    return aligned(systems, args.limit)


def _allowed_metrics(systems: list[System]) -> list[str]:
    obstacles = {name: obstacle(metric, systems) for name, metric in METRICS.items()}
    for reason in dict.fromkeys(filter(None, obstacles.values())):
        left_out = ", ".join(name for name in obstacles if obstacles[name] == reason)
        tell(f"leaving out {left_out}: {reason}")
    return [name for name, reason in obstacles.items() if reason is None]


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _metric_names(text: str) -> list[str]:
    names = list(dict.fromkeys(_items(text.lower())))
    for name in names or [text]:
        if name not in METRICS:
            raise argparse.ArgumentTypeError(
                f"unknown metric {name!r}; the metrics are {', '.join(METRICS)}"
            )
    return names
