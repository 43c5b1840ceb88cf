"""Documents from files, folders and standard input. Every command reads them through here."""

import dataclasses
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from cpmi_fairseq.core.documents import Document, check_text
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.files import naming
from cpmi_fairseq.core.records import RESULT_FORMAT
from cpmi_fairseq.core.source_files import SourceFile, files_from_json, joined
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

_Item = TypeVar("_Item")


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
    def paths(self) -> list[Path]:
        return [self.path]

    @property
    def warnings(self) -> list[str]:
        """About the files read so far of which only a part could be read."""
        return self._whole_files.warnings

    def __iter__(self) -> Iterator[Document]:
        layout = self.layout or (None if self.path.is_dir() else layout_of(self.path))
        if layout not in TABLE_LAYOUTS and self.columns != Columns():
            raise CpmiError(f"{self.name}: is not read as a table, so it has no column to choose")
        if self.path.is_dir():
            return self._in_folder(self._read_in_folder)
        layout = self._own_layout()
        if layout in TABLE_LAYOUTS:
            return self._read_table(layout)
        if layout == "lines":
            return self._read_one_per_line()
        return iter([_document_of(self._whole(self.path, layout))])

    def as_sources(self) -> Iterator[tuple[Path, SourceFile]]:
        """Each file whole, with its path. Here a table or a JSON file is one document too."""

        def read(path: Path) -> Iterator[tuple[Path, SourceFile]]:
            yield path, self._whole(path, self._layout_in_folder(path))

        if self.path.is_dir():
            return self._in_folder(read)
        return iter([(self.path, self._whole(self.path, self._own_layout()))])

    def _own_layout(self) -> str:
        layout = self.layout or layout_of(self.path)
        if layout is None:
            refuse_other_formats(self.path)
            raise CpmiError(
                f"{self.name}: cannot tell its layout from its name; "
                f"use one of {', '.join(LAYOUT_OF_SUFFIX)}, or --input-format"
            )
        return layout

    def _layout_in_folder(self, path: Path) -> str:
        if self.layout is None:
            refuse_other_formats(path)
        return self.layout or layout_of(path) or layout_of_unknown_kind(path)

    def _whole(self, path: Path, layout: str) -> SourceFile:
        shown = self.name if path == self.path else path
        file = self._whole_files.read(path, shown, layout)
        clean_text(file.text, shown)
        return dataclasses.replace(file, name=self._name_of(path))

    def _name_of(self, path: Path) -> str:
        """A file's own name, or its path inside the folder."""
        is_own = path == self.path
        return name_as_text(
            Path(self.name).name if is_own else path.relative_to(self.path).as_posix()
        )

    def _in_folder(self, read: Callable[[Path], Iterator[_Item]]) -> Iterator[_Item]:
        for path in files_in(self.path, self.skipped):
            if path in self.unreadable:
                continue
            try:
                # A file is skipped whole or not at all.
                yield from list(read(path)) if self.skip_unreadable else read(path)
            except MissingExtraError:
                raise
            except (CpmiError, PermissionError) as error:
                cause = f"{path}: {error.strerror}" if isinstance(error, OSError) else str(error)
                if not self.skip_unreadable:
                    raise CpmiError(f"{cause} (--skip-unreadable leaves such files out)") from None
                self.unreadable[path] = cause

    def _read_in_folder(self, path: Path) -> Iterator[Document]:
        layout = self._layout_in_folder(path)
        if layout in WHOLE_FILE_LAYOUTS:
            yield _document_of(self._whole(path, layout))
        elif self.layout is None:
            raise CpmiError(
                f"{path}: holds many documents, but a folder is one document a file "
                "unless --input-format says otherwise"
            )
        else:
            for document in DocumentFile(path, layout, columns=self.columns):
                yield dataclasses.replace(document, id=f"{self._name_of(path)}:{document.id}")

    def _read_table(self, layout: str) -> Iterator[Document]:
        rows = read_rows(self.path, self.name, layout, self.columns, "document")
        for index, (place, row) in enumerate(rows):
            given = self.columns.value("document", row, place, required=True)
            text, files = clean_document(given, row, place)
            summaries = clean_texts(self.columns.value("summary", row, place), place)
            first = summaries[0] if summaries else None
            yield Document(
                id_of(row, self.columns, index, place), text, first, summaries[1:], files
            )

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


def _document_of(file: SourceFile) -> Document:
    return Document.of_files(str(file.name), [file])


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
        with naming(Path(copy.name)):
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


def clean_document(
    value: object, row: Mapping[str, Any], place: str
) -> tuple[str, tuple[SourceFile, ...]]:
    """The text and the files of a row's document: a text, a list of texts, or a record's own."""
    if isinstance(value, list):
        texts = enumerate(clean_texts(value, place))
        files = tuple(SourceFile(text, at) for at, text in texts if text)
        return check_text(joined(files), place), files
    text = clean_text(value, place)
    is_ours = row.get("format") == RESULT_FORMAT.name
    return text, files_from_json(row.get("files"), text) if is_ours else ()


def clean_texts(value: object, place: object) -> tuple[str, ...]:
    """The texts of a cell that holds none, one or a list of them."""
    values = value if isinstance(value, list) else [] if value is None else [value]
    return tuple(clean_text(each, place) for each in values)


def id_of(row: Mapping[str, Any], columns: Columns, index: int, place: str) -> str:
    """The row's own id, or else its place in the table, from 0."""
    given = columns.value("id", row, place)
    return ("" if given is None else clean_text(str(given), place)) or str(index)
