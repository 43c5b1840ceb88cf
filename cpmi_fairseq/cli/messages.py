"""Results on standard output, and errors and warnings on standard error."""

import sys

from cpmi_fairseq.core.files import naming
from cpmi_fairseq.core.terminal import printable

STANDARD_OUTPUT = "standard output"


def print_result(text: str) -> None:
    with naming(STANDARD_OUTPUT):
        print(text, end="", flush=True)


def tell(message: str) -> None:
    """Print one line. The message may quote users' ids and file names, whatever they hold."""
    line = printable(" ".join(message.splitlines()))
    print("cpmi:", line.encode(errors="backslashreplace").decode(), file=sys.stderr)
