"""The flags that say how to read a command's documents."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager

from cpmi_fairseq.cli.messages import tell
from cpmi_fairseq.cli.workers import Worker
from cpmi_fairseq.files.columns import FLAG_OF, Columns, either
from cpmi_fairseq.files.documents import DocumentFile, open_documents
from cpmi_fairseq.files.layouts import LAYOUTS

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


def add_column_options(parser: "argparse._ActionsContainer") -> None:
    for role, flag in FLAG_OF.items():
        usual = either(Columns().names(role))
        purpose = f"the column with each {role} (default: {usual})"
        parser.add_argument(flag, dest=f"{role}_column", metavar="NAME", help=purpose)


def chosen_columns(args: argparse.Namespace) -> Columns:
    return Columns(*(getattr(args, f"{role}_column", None) for role in FLAG_OF))


def columns_of_results(args: argparse.Namespace) -> Columns:
    """The column flags describe --input, or without it the files of summaries."""
    return Columns() if args.input else chosen_columns(args)


@contextmanager
def open_input(args: argparse.Namespace, stdin_layout: str = "text") -> Iterator[DocumentFile]:
    """The documents that `args.input` names. Says which files of a folder it leaves out."""
    layout = getattr(args, "input_format", None) or (stdin_layout if args.input == "-" else None)
    with open_documents(args.input, layout, chosen_columns(args)) as documents:
        if documents.path.is_dir() and Worker.from_environment().leads:
            _report_skipped(documents)
        yield documents


def _report_skipped(folder: DocumentFile) -> None:
    for _ in folder:
        pass
    names = [f"{path.relative_to(folder.path)} ({why})" for path, why in folder.skipped.items()]
    if names:
        more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
        tell(f"skipped {len(names):,} in {folder.name}: {', '.join(names[:_MOST_NAMED])}{more}")
