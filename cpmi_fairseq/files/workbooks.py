"""Rows of an Excel workbook. Formulas give their saved values, and are never run."""

import datetime
import itertools
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.files.columns import column_name, no_column
from cpmi_fairseq.files.header import (
    MAX_TITLE_ROWS,
    column_names,
    filled,
    header_position,
    likely_header,
)
from cpmi_fairseq.files.libraries import library, reading_as
from cpmi_fairseq.files.packed import check_office_file, open_bytes

_KIND = "an Excel workbook"


def read_workbook(
    path: Path, name: object, key_columns: Collection[str], flag: str, sheet_name: str | None
) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield (place, row) from the named sheet, or from the only one that has a key column."""
    openpyxl = library("openpyxl", name)
    with open_bytes(path, name) as file:
        with reading_as(_KIND, name):
            check_office_file(file, path, name)
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        with closing(book):
            sheets = _candidates(book, name, sheet_name)
            sheet, position = _find_header(sheets, name, key_columns, flag)
            rows = itertools.islice(_rows(sheet, name), position, None)
            where = f"{name}, sheet {sheet.title!r}, row"
            columns = column_names(next(rows), f"{where} {position + 1}")
            for number, cells in enumerate(rows, start=position + 2):
                if filled(cells := cells[: len(columns)]):
                    row = itertools.zip_longest(columns, cells, fillvalue="")
                    yield f"{where} {number}", dict(row)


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
    heads = [list(itertools.islice(_rows(sheet, name), MAX_TITLE_ROWS)) for sheet in sheets]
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


def _rows(sheet: Any, name: object) -> Iterator[list[str]]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # Some programs store a size that is too small, or the largest.
    rows = sheet.iter_rows(values_only=True)
    while True:
        with reading_as(_KIND, name):
            values = next(rows, None)
        if values is None:
            return
        yield [unescape(_spelt(value)) for value in values]


def _spelt(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return "" if value is None else str(value)
