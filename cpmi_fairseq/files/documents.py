"""Documents from files, folders and standard input."""

import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.formats import parse_json
from cpmi_fairseq.core.records import MAX_DOCUMENT_CHARACTERS, Document, check_text, too_long
from cpmi_fairseq.files.lines import read_lines
from cpmi_fairseq.files.tables import column_name, read_table

DOCUMENT_COLUMNS = ("document", "article", "text")
SUMMARY_COLUMNS = ("summary", "highlights")
LAYOUTS = ("jsonl", "csv", "lines", "text")

_LAYOUT_OF_SUFFIX = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
    ".tsv": "csv",
    ".source": "lines",
    ".txt": "text",
    ".md": "text",
}


@dataclass(frozen=True)
class DocumentFile:
    """The documents at `path`. Each iteration streams them from disk again."""

    path: Path
    layout: str | None = None
    shown_as: str | None = None

    @property
    def name(self) -> str:
        return self.shown_as or str(self.path)

    def __iter__(self) -> Iterator[Document]:
        if self.path.is_dir():
            return self._read_folder()
        layout = self.layout or _LAYOUT_OF_SUFFIX.get(self.path.suffix.lower())
        if layout == "jsonl":
            return _documents_of(_json_rows(self.path, self.name))
        if layout == "csv":
            return _documents_of(read_table(self.path, self.name, DOCUMENT_COLUMNS))
        if layout == "lines":
            return self._read_one_per_line()
        if layout == "text":
            return iter([Document(Path(self.name).name, _whole_text(self.path, self.name))])
        raise CpmiError(
            f"{self.name}: cannot tell its layout from its name; "
            f"use one of {', '.join(_LAYOUT_OF_SUFFIX)}, or --input-format"
        )

    def _read_folder(self) -> Iterator[Document]:
        for path in sorted(self.path.rglob("*")):
            relative = path.relative_to(self.path)
            if not path.is_file() or any(part.startswith(".") for part in relative.parts):
                continue
            layout = self.layout or _LAYOUT_OF_SUFFIX.get(path.suffix.lower(), "text")
            if layout == "text":
                yield Document(relative.as_posix(), _whole_text(path, path))
            elif self.layout is None:
                raise CpmiError(
                    f"{path}: holds many documents, but a folder is one document a file"
                )
            else:
                for document in DocumentFile(path, layout):
                    yield Document(f"{relative}:{document.id}", document.text, document.summary)

    def _read_one_per_line(self) -> Iterator[Document]:
        """An inner blank line is an empty document, so that line i stays document i."""
        blank_lines = 0
        for index, line in enumerate(read_lines(self.path, self.name)):
            text = _clean(line, f"{self.name}, line {index + 1}")
            if index == 0 and "\n" in text and not line.endswith("\n"):
                raise CpmiError(f"{self.name}: its lines end in CR alone; save it with LF or CRLF")
            if not text:
                blank_lines += 1
                continue
            yield from (Document(str(blank), "") for blank in range(index - blank_lines, index))
            blank_lines = 0
            yield Document(str(index), text)


@contextmanager
def open_documents(source: str | Path, layout: str | None = None) -> Iterator[DocumentFile]:
    """`source` as documents that can be read more than once; `-` is standard input."""
    path = Path(source)
    if str(source) != "-" and not path.exists():
        raise CpmiError(f"{source}: no such file or folder")
    if str(source) != "-" and (path.is_file() or path.is_dir()):
        yield DocumentFile(path, layout)
        return
    with ExitStack() as stack:
        from_stdin = str(source) == "-"
        pipe = sys.stdin.buffer if from_stdin else stack.enter_context(path.open("rb"))
        copy = stack.enter_context(tempfile.NamedTemporaryFile())
        shutil.copyfileobj(pipe, copy)
        copy.flush()
        layout = layout or _LAYOUT_OF_SUFFIX.get(path.suffix.lower(), "text")
        yield DocumentFile(Path(copy.name), layout, "stdin" if from_stdin else str(source))


def _clean(value: object, place: object) -> str:
    text = check_text(value, place)
    if "\0" in text:
        raise CpmiError(f"{place}: holds NUL bytes, so it is not UTF-8 text")
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


def _whole_text(path: Path, name: object) -> str:
    if path.stat().st_size > 4 * MAX_DOCUMENT_CHARACTERS:
        raise too_long(name)
    return _clean("".join(read_lines(path, name)), name)


def _json_rows(path: Path, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, line in enumerate(read_lines(path, name), start=1):
        if line.strip():
            place = f"{name}, line {number}"
            row = parse_json(line.strip(), place)
            if not isinstance(row, dict):
                raise CpmiError(f"{place}: expected one JSON object a line")
            yield place, {column_name(key): value for key, value in row.items()}


def _documents_of(rows: Iterator[tuple[str, dict[str, Any]]]) -> Iterator[Document]:
    for index, (place, row) in enumerate(rows):
        text, summary = _first_of(row, DOCUMENT_COLUMNS), _first_of(row, SUMMARY_COLUMNS)
        if text is None:
            raise CpmiError(f"{place}: no text under {' or '.join(DOCUMENT_COLUMNS)}")
        given_id = "" if row.get("id") is None else _clean(str(row["id"]), place)
        yield Document(
            given_id or str(index),
            _clean(text, place),
            None if summary is None else _clean(summary, place),
        )


def _first_of(row: Mapping[str, Any], columns: tuple[str, ...]) -> Any:
    return next((row[column] for column in columns if row.get(column) is not None), None)
