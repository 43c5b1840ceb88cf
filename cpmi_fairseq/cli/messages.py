"""Errors and warnings on standard error."""

import sys

from cpmi_fairseq.core.terminal import printable


def tell(message: str) -> None:
    """Print one line. The message may quote users' ids and file names, whatever they hold."""
    line = printable(" ".join(message.splitlines()))
    print("cpmi:", line.encode(errors="backslashreplace").decode(), file=sys.stderr)
