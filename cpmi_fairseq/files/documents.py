"""Documents from files, folders and standard input. Every command reads them through here."""

import dataclasses
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.records import MAX_DOCUMENT_CHARACTERS, Document, check_text, too_long
from cpmi_fairseq.files.columns import DOCUMENT_COLUMNS, SUMMARY_COLUMNS, Columns
from cpmi_fairseq.files.folders import files_in, name_as_text
from cpmi_fairseq.files.layouts import LAYOUT_OF_SUFFIX, LAYOUTS, TABLE_LAYOUTS, layout_of
from cpmi_fairseq.files.lines import read_lines
from cpmi_fairseq.files.rows import read_rows

__all__ = ["DOCUMENT_COLUMNS", "LAYOUTS", "SUMMARY_COLUMNS", "DocumentFile", "open_documents"]


@dataclass(frozen=True)
class DocumentFile:
    """The documents at `path`. Each iteration streams them from disk again.

    Reading a folder fills `skipped` with the files that are not documents, and why.
    """

    path: Path
    layout: str | None = None
    shown_as: str | None = None
    columns: Columns = field(default_factory=Columns)
    skipped: dict[Path, str] = field(default_factory=dict, init=False, compare=False)

    @property
    def name(self) -> str:
        return self.shown_as or str(self.path)

    def __iter__(self) -> Iterator[Document]:
        layout = self.layout or layout_of(self.path)
        if layout not in TABLE_LAYOUTS and self.columns != Columns():
            raise CpmiError(f"{self.name}: is not read as a table, so it has no column to choose")
        if self.path.is_dir():
            return self._read_folder()
        if layout is None:
            raise CpmiError(
                f"{self.name}: cannot tell its layout from its name; "
                f"use one of {', '.join(LAYOUT_OF_SUFFIX)}, or --input-format"
            )
        if layout in TABLE_LAYOUTS:
            return self._read_table(layout)
        if layout == "lines":
            return self._read_one_per_line()
        name = name_as_text(Path(self.name).name)
        return iter([Document(name, _whole_text(self.path, self.name))])

    def _read_folder(self) -> Iterator[Document]:
        for path in files_in(self.path, self.skipped):
            name = name_as_text(path.relative_to(self.path).as_posix())
            layout = self.layout or layout_of(path) or "text"
            if layout == "text":
                yield Document(name, _whole_text(path, path))
            elif self.layout is None:
                raise CpmiError(
                    f"{path}: holds many documents, but a folder is one document a file"
                )
            else:
                for document in DocumentFile(path, layout, columns=self.columns):
                    yield dataclasses.replace(document, id=f"{name}:{document.id}")

    def _read_table(self, layout: str) -> Iterator[Document]:
        rows = read_rows(self.path, self.name, layout, self.columns, "document")
        for index, (place, row) in enumerate(rows):
            text = clean_text(self.columns.value("document", row, place, required=True), place)
            summaries = clean_texts(self.columns.value("summary", row, place), place)
            first = summaries[0] if summaries else None
            yield Document(id_of(row, self.columns, index, place), text, first, summaries[1:])

    def _read_one_per_line(self) -> Iterator[Document]:
        """An inner blank line is an empty document, so that line i stays document i."""
        blank_lines = 0
        for index, line in enumerate(read_lines(self.path, self.name)):
            text = clean_text(line, f"{self.name}, line {index + 1}")
            if index == 0 and "\n" in text and not line.endswith("\n"):
                raise CpmiError(f"{self.name}: its lines end in CR alone; save it with LF or CRLF")
            if not text:
                blank_lines += 1
                continue
            yield from (Document(str(blank), "") for blank in range(index - blank_lines, index))
            blank_lines = 0
            yield Document(str(index), text)


@contextmanager
def open_documents(
    source: str | Path, layout: str | None = None, columns: Columns | None = None
) -> Iterator[DocumentFile]:
    """`source` as documents that can be read more than once; `-` is standard input."""
    path, from_stdin, columns = Path(source), str(source) == "-", columns or Columns()
    if not from_stdin and not path.exists():
        raise CpmiError(f"{source}: no such file or folder")
    if not from_stdin and (path.is_file() or path.is_dir()):
        yield DocumentFile(path, layout, columns=columns)
        return
    with ExitStack() as stack:
        pipe = sys.stdin.buffer if from_stdin else stack.enter_context(path.open("rb"))
        copy = stack.enter_context(tempfile.NamedTemporaryFile(suffix=path.suffix))
        shutil.copyfileobj(pipe, copy)
        copy.flush()
        layout = layout or layout_of(path) or "text"
        yield DocumentFile(Path(copy.name), layout, "stdin" if from_stdin else str(source), columns)


def clean_text(value: object, place: object) -> str:
    """A text as every command sees it: line feeds for line ends, and no space around it."""
    text = check_text(value, place)
    if "\0" in text:
        raise CpmiError(f"{place}: holds NUL bytes, so it is not UTF-8 text")
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


def clean_texts(value: object, place: object) -> tuple[str, ...]:
    """The texts of a cell that holds none, one or a list of them."""
    values = value if isinstance(value, list) else [] if value is None else [value]
    return tuple(clean_text(each, place) for each in values)


def id_of(row: Mapping[str, Any], columns: Columns, index: int, place: str) -> str:
    """The row's own id, or else its place in the table, from 0."""
    given = columns.value("id", row, place)
    return ("" if given is None else clean_text(str(given), place)) or str(index)


def _whole_text(path: Path, name: object) -> str:
    lines, size = [], 0
    for line in read_lines(path, name):
        lines.append(line)
        size += len(line)
        if size > MAX_DOCUMENT_CHARACTERS:
            raise too_long(name)
    return clean_text("".join(lines), name)
