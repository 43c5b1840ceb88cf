"""`cpmi view`: one HTML page in which a reviewer checks summaries against their sources."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from cpmi_fairseq.analysis.systems import System, aligned, read_systems
from cpmi_fairseq.analysis.view.content import check_systems, page_content
from cpmi_fairseq.analysis.view.page import render_page
from cpmi_fairseq.analysis.view.sentences import own_sentences
from cpmi_fairseq.cli.flagging_options import (
    add_flagging_options,
    attach_input,
    find_detections,
)
from cpmi_fairseq.cli.input_options import add_summary_option, columns_of_results, open_sources
from cpmi_fairseq.cli.messages import print_result
from cpmi_fairseq.cli.number_types import at_least
from cpmi_fairseq.core.documents import check_text, summary_of
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.core.terminal import printable
from cpmi_fairseq.detection.reviews import Reviews, read_reviews
from cpmi_fairseq.files.documents import DocumentFile
from cpmi_fairseq.files.output_names import output_format
from cpmi_fairseq.files.outputs import claim


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="results, the baseline first; or with --summary, its sources",
    )
    add_summary_option(parser)
    add("-o", "--output", type=Path, metavar="FILE", help="write here, not to standard output")
    add("--names", metavar="A,B", help="the systems' names (default: the files')")
    add("--title", default="Summaries to review", help="the page's heading")
    add("--limit", type=at_least(1), metavar="N", help="show only the first N documents")
    add_flagging_options(parser)


def run(args: argparse.Namespace) -> None:
    if args.output is None and sys.stdout.isatty():
        raise CpmiError("name a file for the page, as in -o view.html")
    if args.output:
        output_format(args.output, ["html"])
    output = claim(args.output, "view") if args.output else None
    title = printable(check_text(args.title, "--title"))
    names = args.names and [name.strip() for name in args.names.split(",")]
    if args.summary is None:
        systems = read_systems(args.files, names, columns_of_results(args))
        files = (DocumentFile(path) for path in args.files if path.is_file())
        reviews = Reviews(review for file in files for _, review in read_reviews(file))
    else:
        systems = [_one_summary(args, names[0] if names else "Summary")]
        reviews = Reviews()
    check_systems(systems)
    attach_input(systems, args)
    systems = aligned(systems, args.limit)
    # Document by document, so that the detector can reuse its work on a source.
    by_document = zip(*(system.records for system in systems), strict=True)
    unchecked = [each for records in by_document for each in records if own_sentences(each) is None]
    detections = find_detections(unchecked, args)
    page = render_page(page_content(systems, detections, reviews), title)
    if output:
        output.write([page])
    else:
        print_result(page)


def _one_summary(args: argparse.Namespace, name: str) -> System:
    if args.input:
        raise CpmiError("with --summary, the files are the documents; drop --input")
    with open_sources(args, list(map(str, args.files))) as opened:
        (document,) = opened
    record = Record("", summary_of(document)).labelled(0, replace(document, summary=None), {})
    return System(name, Path(args.summary), [record])
