"""Rows of an Excel workbook. Formulas give their saved values, and are never run."""

import itertools
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from cpmi_fairseq.core.documents import MAX_DOCUMENT_CHARACTERS, too_long
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.files.cell_formats import as_shown, plain
from cpmi_fairseq.files.columns import FLAG_OF, Columns, column_name, no_column
from cpmi_fairseq.files.header import (
    MAX_TITLE_ROWS,
    column_names,
    header_position,
    likely_header,
)
from cpmi_fairseq.files.libraries import library, reading_as
from cpmi_fairseq.files.packed import check_office_file, open_bytes
from cpmi_fairseq.files.sheet_layout import Merge, SheetLayout, read_layout

ERROR_VALUES = {
    *("#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"),
    *("#SPILL!", "#CALC!", "#ERROR!"),
}

_KIND = "an Excel workbook"


def read_workbook(
    path: Path, name: object, columns: Columns, key: str
) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield (place, row) from the named sheet, or from the only one that has a key column."""
    with _opened(path, name) as book:
        sheets = _candidates(book, name, columns.sheet)
        sheet, position = _find_header(sheets, name, columns.names(key), FLAG_OF[key])
        yield from _SheetTable(sheet, name, position + 1, columns, key).rows()


def shown_sheets(path: Path, name: object) -> Iterator[tuple[str, Iterator[list[str]]]]:
    """Each visible sheet's title and rows. A merged cell stands in each place that it covers."""
    with _opened(path, name) as book:
        for sheet in _candidates(book, name, None):
            yield sheet.title, _shown_rows(sheet, name)


def _shown_rows(sheet: Any, name: object) -> Iterator[list[str]]:
    where, size = f"{name}, sheet {sheet.title!r}", 0
    with reading_as(_KIND, name):
        layout = read_layout(sheet)
    merged: dict[Merge, str] = {}
    for number, cells in enumerate(_cells(sheet, name), start=1):
        row = [_shown(cells, layout, where, number, at) for at in range(1, len(cells) + 1)]
        merged = {merge: text for merge, text in merged.items() if merge.bottom >= number}
        merged |= {m: "".join(row[m.left - 1 : m.left]) for m in layout.merges.get(number, [])}
        for merge, text in merged.items():
            row += [""] * (merge.right - len(row))
            row[merge.left - 1 : merge.right] = [text] * (merge.right - merge.left + 1)
        size += sum(len(text) + 1 for text in row)
        if size > MAX_DOCUMENT_CHARACTERS:
            raise too_long(where)
        yield row


@contextmanager
def _opened(path: Path, name: object) -> Iterator[Any]:
    openpyxl = library("openpyxl", name)
    with open_bytes(path, name) as file:
        with reading_as(_KIND, name):
            check_office_file(file, path, name)
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            yield book


class _SheetTable:
    """The rows under a sheet's header. Columns are counted from 1, as in the sheet."""

    def __init__(self, sheet: Any, name: object, header: int, columns: Columns, key: str) -> None:
        self._where, self._header = f"{name}, sheet {sheet.title!r}", header
        with reading_as(_KIND, name):
            self._layout = read_layout(sheet)
        self._cells = itertools.islice(_cells(sheet, name), header - 1, None)
        names = column_names(_texts(next(self._cells)), f"{self._where}, row {header}")
        self._names = dict(enumerate(names, start=1))
        self._used = [at for at, each in self._names.items() if each in columns.in_use()]
        self._key = next(at for at, each in self._names.items() if each in columns.names(key))

    def rows(self) -> Iterator[tuple[str, dict[str, str]]]:
        """A cell that is merged downwards counts in each of its rows, but makes no row itself."""
        merges = list(self._layout.merges.get(self._header, []))
        above: dict[int, str] = {}
        for number, cells in enumerate(self._cells, start=self._header + 1):
            merges = [each for each in merges if each.bottom >= number]
            merges += self._layout.merges.get(number, [])
            merge_of = {at: m for m in merges for at in self._names if m.left <= at <= m.right}
            carried = {
                at: above.get(at, "") if at == merge.left else ""
                for at, merge in merge_of.items()
                if merge.top < number or merge.left < at
            }
            own = {at: self._text(cells, number, at) for at in self._names if at not in carried}
            above = own | carried
            if self._is_a_row(own, merge_of.get(self._key), number):
                for at in self._used:
                    self._refuse_spanning(merge_of.get(at), above)
                row = {name: above[at] for at, name in self._names.items()}
                yield f"{self._where}, row {number}", row

    def _is_a_row(self, own: dict[int, str], key_merge: Merge | None, number: int) -> bool:
        filled = {at for at, text in own.items() if text.strip()}
        if key_merge and key_merge.top < number:
            return key_merge.top > self._header and not filled.isdisjoint(self._used)
        # A heading between rows starts left of the key column, and is merged across it.
        is_heading = key_merge and key_merge.left < self._key and filled == {key_merge.left}
        return bool(filled) and not is_heading

    def _refuse_spanning(self, merge: Merge | None, texts: dict[int, str]) -> None:
        if merge is None or not texts[merge.left].strip():
            return
        spanned = [n for at, n in self._names.items() if n and merge.left <= at <= merge.right]
        if len(spanned) > 1:
            raise CpmiError(
                f"{self._where}, cells {merge.name}: are merged across the columns {spanned[0]!r} "
                f"and {spanned[1]!r}; unmerge them, or delete the row if it is a heading"
            )

    def _text(self, cells: Sequence[Any], number: int, at: int) -> str:
        if at not in self._used:
            return "".join(_texts(cells[at - 1 : at]))
        text = _shown(cells, self._layout, self._where, number, at)
        if text in ERROR_VALUES or (text and cells[at - 1].data_type == "e"):
            raise CpmiError(
                f"{_cell_name(self._where, number, at)}: holds the error {text}; "
                "correct the cell or empty it"
            )
        return text


def _shown(cells: Sequence[Any], layout: SheetLayout, where: str, number: int, at: int) -> str:
    """What the sheet shows in row `number`, whose cells these are, and column `at`."""
    if (number, at) in layout.unsaved:
        raise CpmiError(
            f"{_cell_name(where, number, at)}: its formula has no saved value; "
            "recalculate the workbook in a spreadsheet program, and save it"
        )
    cell = cells[at - 1] if at <= len(cells) else None
    if cell is None or cell.value is None:
        return ""
    if isinstance(cell.value, str):
        return _texts([cell])[0]
    with reading_as(_KIND, _cell_name(where, number, at)):
        return as_shown(cell.value, cell.number_format)


def _cell_name(where: str, number: int, at: int) -> str:
    from openpyxl.utils import get_column_letter

    return f"{where}, cell {get_column_letter(at)}{number}"


def _candidates(book: Any, name: object, sheet_name: str | None) -> list[Any]:
    if sheet_name is None:
        return [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    named = [each for each in book.worksheets if column_name(each.title) == column_name(sheet_name)]
    if not named:
        found = ", ".join(map(repr, book.sheetnames))
        raise CpmiError(f"{name}: no sheet named {sheet_name!r} (found {found})")
    return named


def _find_header(
    sheets: list[Any], name: object, key_columns: Collection[str], flag: str
) -> tuple[Any, int]:
    heads = [
        [_texts(cells) for cells in itertools.islice(_cells(sheet, name), MAX_TITLE_ROWS)]
        for sheet in sheets
    ]
    found = [
        (sheet, position)
        for sheet, head in zip(sheets, heads, strict=True)
        if (position := header_position(head, key_columns)) is not None
    ]
    if not found:
        columns = (column for head in heads for column in likely_header(head))
        raise no_column(name, list(key_columns), columns, flag)
    if len(found) > 1:
        titles = " or ".join(repr(sheet.title) for sheet, _ in found)
        raise CpmiError(f"{name}: the table could be in sheet {titles}; choose one with --sheet")
    return found[0]


def _cells(sheet: Any, name: object) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # Some programs store a size that is too small, or the largest.
    rows = sheet.iter_rows()
    while True:
        with reading_as(_KIND, name):
            cells = next(rows, None)
        if cells is None:
            return
        yield cells


def _texts(cells: Sequence[Any]) -> list[str]:
    from openpyxl.utils.escape import unescape

    return [unescape(plain(cell.value)) for cell in cells]
