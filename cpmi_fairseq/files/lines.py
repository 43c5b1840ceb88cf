"""A file's lines, as text or as JSON values, streamed and with a bound on their size."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from cpmi_fairseq.core.documents import MAX_DOCUMENT_CHARACTERS, too_long
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.files import decode
from cpmi_fairseq.core.formats import parse_json
from cpmi_fairseq.files.packed import open_bytes

# JSON may spend six bytes on a character, and a record holds more than the document.
MAX_LINE_BYTES = 16 * MAX_DOCUMENT_CHARACTERS


def read_lines(path: Path, name: object) -> Iterator[str]:
    """Lines with their ends. Only a line feed ends one, so U+2028 or a lone CR shifts nothing."""
    with open_bytes(path, name) as file:
        for number, raw in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), start=1):
            if len(raw) == MAX_LINE_BYTES:
                raise too_long(f"{name}, line {number}")
            yield decode(raw, f"{name}, line {number}")


def read_document_text(path: Path, name: object, strip: str | None = None) -> str:
    """A file's text, with line feeds for line ends. It stops reading at a document's limit."""
    lines, size = [], 0
    for line in read_lines(path, name):
        lines.append(line)
        size += len(line)
        if size > MAX_DOCUMENT_CHARACTERS:
            raise too_long(name)
    return "".join(lines).replace("\r\n", "\n").replace("\r", "\n").strip(strip)


def read_json_lines(path: Path, name: object = None) -> Iterator[tuple[str, Any]]:
    """Yield (place, value) for each line that is not blank. `place` is for error messages."""
    return parse_json_lines(read_lines(path, name or path), name or path)


def parse_json_lines(lines: Iterable[str | bytes], name: object) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(lines, start=1):
        if content := line.strip():
            place = f"{name}, line {number}"
            try:
                value = parse_json(content, place)
            except CpmiError as error:
                raise CpmiError(f"{error}{_likely_cause(content)}") from None
            yield place, value


def _likely_cause(line: str | bytes) -> str:
    if isinstance(line, str) and line in ("[", "{"):
        return "; a value that spans lines needs a .json name, or --input-format json"
    if isinstance(line, str) and "}\r{" in line:
        return "; its lines end in CR alone, so save it with LF or CRLF"
    return ""
