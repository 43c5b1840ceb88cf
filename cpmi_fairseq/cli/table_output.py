"""The -o and --format flags of the commands that write tables of figures."""

import argparse
from pathlib import Path

from cpmi_fairseq.analysis.table import STYLES
from cpmi_fairseq.cli.messages import print_result
from cpmi_fairseq.files.output_names import output_format
from cpmi_fairseq.files.outputs import claim
from cpmi_fairseq.files.results import escape_controls


def add_table_output(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--format", choices=STYLES, help="default: json or latex for -o *.json or *.tex, else text")
    add("-o", "--output", type=Path, metavar="FILE", help="write here, not to standard output")


class TableOutput:
    """Make one before any slow work, since it refuses a file that may not be written."""

    def __init__(self, args: argparse.Namespace, command: str) -> None:
        style = output_format(args.output, STYLES, args.format) if args.output else args.format
        self.style: str = style or "text"
        self._file = claim(args.output, command) if args.output else None

    def write(self, rendered: str) -> None:
        text = escape_controls(rendered) if self.style == "json" else rendered
        if self._file:
            self._file.write([text])
        else:
            print_result(text)
