"""A file's lines, streamed, with a bound on their size."""

from collections.abc import Iterator
from pathlib import Path

from cpmi_fairseq.core.files import decode
from cpmi_fairseq.core.records import MAX_DOCUMENT_CHARACTERS, too_long

# JSON may spend six bytes on a character, and a record holds more than the document.
_MAX_LINE_BYTES = 16 * MAX_DOCUMENT_CHARACTERS


def read_lines(path: Path, name: object) -> Iterator[str]:
    """Lines with their ends. Only a line feed ends one, so U+2028 or a lone CR shifts nothing."""
    with path.open("rb") as file:
        for number, raw in enumerate(iter(lambda: file.readline(_MAX_LINE_BYTES), b""), start=1):
            if len(raw) == _MAX_LINE_BYTES:
                raise too_long(f"{name}, line {number}")
            yield decode(raw, f"{name}, line {number}")
