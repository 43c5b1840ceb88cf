"""A file's lines, as text or as JSON values, streamed and with a bound on their size."""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.files import decode
from cpmi_fairseq.core.formats import parse_json
from cpmi_fairseq.core.records import MAX_DOCUMENT_CHARACTERS, too_long

# JSON may spend six bytes on a character, and a record holds more than the document.
_MAX_LINE_BYTES = 16 * MAX_DOCUMENT_CHARACTERS


@contextmanager
def open_bytes(path: Path, name: object) -> Iterator[IO[bytes]]:
    """Open `path` for reading. A name that ends in .gz is unpacked on the way."""
    if path.suffix.lower() != ".gz":
        with path.open("rb") as file:
            yield file
        return
    try:
        with gzip.open(path) as unpacked:
            yield cast(IO[bytes], unpacked)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise CpmiError(f"{name}: is damaged, or not a gzip file ({error})") from None


def read_lines(path: Path, name: object) -> Iterator[str]:
    """Lines with their ends. Only a line feed ends one, so U+2028 or a lone CR shifts nothing."""
    with open_bytes(path, name) as file:
        for number, raw in enumerate(iter(lambda: file.readline(_MAX_LINE_BYTES), b""), start=1):
            if len(raw) == _MAX_LINE_BYTES:
                raise too_long(f"{name}, line {number}")
            yield decode(raw, f"{name}, line {number}")


def read_json_lines(path: Path, name: object = None) -> Iterator[tuple[str, Any]]:
    """Yield (place, value) for each line that is not blank. `place` is for error messages."""
    return parse_json_lines(read_lines(path, name or path), name or path)


def parse_json_lines(lines: Iterable[str | bytes], name: object) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(lines, start=1):
        if content := line.strip():
            place = f"{name}, line {number}"
            yield place, parse_json(content, place)
