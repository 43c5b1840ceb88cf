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
from cpmi_fairseq.core.records import Document, check_text
from cpmi_fairseq.files.columns import Columns
from cpmi_fairseq.files.folders import files_in, layout_of_unknown_kind, name_as_text
from cpmi_fairseq.files.layouts import (
    LAYOUT_OF_SUFFIX,
    TABLE_LAYOUTS,
    WHOLE_FILE_LAYOUTS,
    layout_of,
    refuse_other_formats,
)
from cpmi_fairseq.files.libraries import MissingExtraError
from cpmi_fairseq.files.lines import read_lines
from cpmi_fairseq.files.rows import read_rows
from cpmi_fairseq.files.spreadsheet import CUT_MARK
from cpmi_fairseq.files.whole_files import WholeFiles


@dataclass(frozen=True)
class DocumentFile:
    """The documents at `path`. Each iteration streams them from disk again.

    Reading a folder fills `skipped` with the files that are not documents, and why. With
    `skip_unreadable`, a folder's faulty files go into `unreadable`, with their errors.
    """

    path: Path
    layout: str | None = None
    shown_as: str | None = None
    columns: Columns = field(default_factory=Columns)
    skip_unreadable: bool = False
    skipped: dict[Path, str] = field(default_factory=dict, init=False, compare=False)
    unreadable: dict[Path, str] = field(default_factory=dict, init=False, compare=False)
    _whole_files: WholeFiles = field(default_factory=WholeFiles, init=False, compare=False)

    @property
    def name(self) -> str:
        return self.shown_as or str(self.path)

    @property
    def warnings(self) -> list[str]:
        """About the files read so far of which only a part could be read."""
        return self._whole_files.warnings

    def __iter__(self) -> Iterator[Document]:
        layout = self.layout or (None if self.path.is_dir() else layout_of(self.path))
        if layout not in TABLE_LAYOUTS and self.columns != Columns():
            raise CpmiError(f"{self.name}: is not read as a table, so it has no column to choose")
        if self.path.is_dir():
            return self._read_folder()
        if layout is None:
            refuse_other_formats(self.path)
            raise CpmiError(
                f"{self.name}: cannot tell its layout from its name; "
                f"use one of {', '.join(LAYOUT_OF_SUFFIX)}, or --input-format"
            )
        if layout in TABLE_LAYOUTS:
            return self._read_table(layout)
        if layout == "lines":
            return self._read_one_per_line()
        text = clean_text(self._whole_files.read(self.path, self.name, layout).text, self.name)
        return iter([Document(name_as_text(Path(self.name).name), text)])

    def _read_folder(self) -> Iterator[Document]:
        for path in files_in(self.path, self.skipped):
            if path in self.unreadable:
                continue
            try:
                documents = self._read_in_folder(path)
                # A file is skipped whole or not at all.
                yield from list(documents) if self.skip_unreadable else documents
            except MissingExtraError:
                raise
            except (CpmiError, PermissionError) as error:
                cause = f"{path}: {error.strerror}" if isinstance(error, OSError) else str(error)
                if not self.skip_unreadable:
                    raise CpmiError(f"{cause} (--skip-unreadable leaves such files out)") from None
                self.unreadable[path] = cause

    def _read_in_folder(self, path: Path) -> Iterator[Document]:
        name = name_as_text(path.relative_to(self.path).as_posix())
        if self.layout is None:
            refuse_other_formats(path)
        layout = self.layout or layout_of(path) or layout_of_unknown_kind(path)
        if layout in WHOLE_FILE_LAYOUTS:
            yield Document(name, clean_text(self._whole_files.read(path, path, layout).text, path))
        elif self.layout is None:
            raise CpmiError(
                f"{path}: holds many documents, but a folder is one document a file "
                "unless --input-format says otherwise"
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
    source: str | Path,
    layout: str | None = None,
    columns: Columns | None = None,
    skip_unreadable: bool = False,
) -> Iterator[DocumentFile]:
    """`source` as documents that can be read more than once; `-` is standard input."""
    path, from_stdin, columns = Path(source), str(source) == "-", columns or Columns()
    if not from_stdin and not path.exists():
        raise CpmiError(f"{source}: no such file or folder")
    if not from_stdin and (path.is_file() or path.is_dir()):
        yield DocumentFile(path, layout, None, columns, skip_unreadable)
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
    if text.endswith(CUT_MARK):
        raise CpmiError(
            f"{place}: a text was cut to fit the table; use the original, or .jsonl output"
        )
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


def clean_texts(value: object, place: object) -> tuple[str, ...]:
    """The texts of a cell that holds none, one or a list of them."""
    values = value if isinstance(value, list) else [] if value is None else [value]
    return tuple(clean_text(each, place) for each in values)


def id_of(row: Mapping[str, Any], columns: Columns, index: int, place: str) -> str:
    """The row's own id, or else its place in the table, from 0."""
    given = columns.value("id", row, place)
    return ("" if given is None else clean_text(str(given), place)) or str(index)
