"""The flags that say how to read a command's documents."""

import argparse
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tqdm import tqdm

from cpmi_fairseq.cli.messages import tell
from cpmi_fairseq.cli.workers import Worker
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.files.columns import FLAG_OF, Columns, either
from cpmi_fairseq.files.documents import DocumentFile, open_documents
from cpmi_fairseq.files.folders import layout_of_unknown_kind
from cpmi_fairseq.files.layouts import LAYOUTS, WHOLE_FILE_LAYOUTS, layout_of, refuse_other_formats
from cpmi_fairseq.files.sources import SummaryWithSources

_MOST_NAMED = 5


def add_input_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("input")
    layout = group.add_mutually_exclusive_group()
    layout.add_argument(
        "--input-format",
        choices=LAYOUTS,
        metavar="LAYOUT",
        help=f"{either(LAYOUTS)} (default: what the file's name says)",
    )
    layout.add_argument(
        "--lines",
        dest="input_format",
        action="store_const",
        const="lines",
        help="read one document a line",
    )
    add_column_options(group)
    group.add_argument(
        "--skip-unreadable",
        action="store_true",
        help="in a folder, list and leave out scans and locked, damaged or too long files",
    )


def add_summary_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--summary",
        metavar="FILE",
        help="one summary, in any document format; each input is then a source of it",
    )


def add_column_options(parser: "argparse._ActionsContainer") -> None:
    for role, flag in FLAG_OF.items():
        usual = either(Columns().names(role))
        purpose = f"the column with each {role} (default: {usual})"
        parser.add_argument(flag, dest=f"{role}_column", metavar="NAME", help=purpose)
    parser.add_argument("--sheet", metavar="NAME", help="the sheet to read, of an .xlsx file")


def chosen_columns(args: argparse.Namespace) -> Columns:
    return Columns(**{role: getattr(args, f"{role}_column") for role in FLAG_OF}, sheet=args.sheet)


def columns_of_results(args: argparse.Namespace) -> Columns:
    """The columns of files of summaries. With --input, the flags describe that file instead."""
    return Columns() if args.input else chosen_columns(args)


@contextmanager
def open_input(args: argparse.Namespace, stdin_layout: str = "text") -> Iterator[DocumentFile]:
    """The documents that `args.input` names. Says which files or pages it leaves out."""
    layout = args.input_format or (stdin_layout if args.input == "-" else None)
    with open_documents(
        args.input, layout, chosen_columns(args), args.skip_unreadable
    ) as documents:
        is_whole = (documents.layout or layout_of(documents.path)) in WHOLE_FILE_LAYOUTS
        if (documents.path.is_dir() or is_whole) and Worker.from_environment().leads:
            for _ in tqdm(documents, "reading", unit="file", leave=False, disable=None, delay=1):
                pass
            _report_left_out(documents)
        yield documents


@contextmanager
def open_sources(args: argparse.Namespace, names: Sequence[str]) -> Iterator[SummaryWithSources]:
    """`args.summary` with the sources of those names. Says which files or pages it leaves out."""
    if chosen_columns(args) != Columns():
        raise CpmiError("with --summary a table is read whole, so it has no column to choose")
    if [args.summary, *names].count("-") > 1:
        raise CpmiError("standard input can be read only once")
    layout = layout_of(Path(args.summary))
    if layout and layout not in WHOLE_FILE_LAYOUTS:
        raise CpmiError(f"{args.summary}: is a table, and --summary takes a document")
    if layout is None and Path(args.summary).is_file():
        refuse_other_formats(Path(args.summary))
        layout = layout_of_unknown_kind(Path(args.summary))
    with ExitStack() as stack:
        summary = stack.enter_context(open_documents(args.summary, layout))
        sources = [
            stack.enter_context(open_documents(name, args.input_format, None, args.skip_unreadable))
            for name in names
        ]
        together = SummaryWithSources(summary, sources)
        list(together)
        for each in (*sources, summary):
            _report_left_out(each)
        yield together


def _report_left_out(documents: DocumentFile) -> None:
    for warning in documents.warnings:
        tell(f"warning: {warning}")
    for cause in documents.unreadable.values():
        tell(f"left out {cause}")
    if documents.unreadable:
        tell(f"unreadable files left out of {documents.name}: {len(documents.unreadable):,}")
    names = [
        f"{path.relative_to(documents.path)} ({why})" for path, why in documents.skipped.items()
    ]
    if names:
        more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
        tell(f"skipped {len(names):,} in {documents.name}: {', '.join(names[:_MOST_NAMED])}{more}")
