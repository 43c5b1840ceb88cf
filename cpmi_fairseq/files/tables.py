"""Rows of CSV and TSV files, as spreadsheets and scripts save them."""

import csv
import io
import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from cpmi_fairseq.core.documents import MAX_DOCUMENT_CHARACTERS, too_long
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.files.columns import no_column
from cpmi_fairseq.files.header import (
    MAX_TITLE_ROWS,
    column_names,
    filled,
    header_position,
    likely_header,
)
from cpmi_fairseq.files.layouts import layout_of
from cpmi_fairseq.files.lines import read_lines

_QUOTED_CELL = re.compile(r' *"[^"]*(?:""[^"]*)*"')
_MAX_HEADER_CHARACTERS = 100_000
_MAX_HEAD_LINES = 5 * MAX_TITLE_ROWS


def read_table(
    path: Path,
    name: object,
    key_columns: Collection[str],
    layout: str | None = None,
    flag: str | None = None,
) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield (place, row), with lower-case column names.

    The header names one of `key_columns`, and decides the separator. If there is none, the
    message says to choose a column with `flag`.
    """
    csv.field_size_limit(2 * MAX_DOCUMENT_CHARACTERS)
    layout = layout or layout_of(path)
    table = _find_table(path, name, key_columns, layout, flag)
    may_be_unquoted = layout == "tsv" and table.separator == "\t"
    quoted = layout != "unquoted-tsv" and (not may_be_unquoted or _is_quoted(table))
    width = len(table.columns)
    key = next(column for column in table.columns if column in key_columns)
    for place, cells in table.rows(quoted):
        if len(cells) <= table.columns.index(key):
            raise CpmiError(
                f"{place}: the row ends before the column {key!r}; "
                "put quotes around text that contains a line break"
            )
        yield place, dict(itertools.zip_longest(table.columns, cells[:width], fillvalue=""))


class _CsvRow(NamedTuple):
    first_line: int
    last_line: int
    cells: list[str]


@dataclass(frozen=True)
class _CsvTable:
    path: Path
    name: object
    header_line: int
    separator: str
    columns: list[str]

    def rows(self, quoted: bool) -> Iterator[tuple[str, list[str]]]:
        """The rows under the header that are not empty."""
        reader = csv.reader(
            itertools.islice(_lines(self.path, self.name), self.header_line, None),
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
            strict=True,
            skipinitialspace=True,
        )
        while True:
            place = f"{self.name}, line {self.header_line + reader.line_num + 1}"
            try:
                cells = next(reader, None)
            except csv.Error as error:
                if "field limit" in str(error):
                    raise too_long(place) from None
                advice = "; if quotes are plain text here, use --input-format unquoted-tsv"
                raise CpmiError(
                    f"{place}: broken quoting ({error}){advice if self.separator == chr(9) else ''}"
                ) from None
            if cells is None:
                return
            if filled(cells[len(self.columns) :]):
                raise CpmiError(
                    f"{place}: {len(cells)} cells under {len(self.columns)} columns; "
                    f"put quotes around text that contains {self.separator!r}"
                )
            if filled(cells):
                yield place, cells


def _lines(path: Path, name: object) -> Iterator[str]:
    return (part for line in read_lines(path, name) for part in io.StringIO(line, newline=""))


def _find_table(
    path: Path, name: object, key_columns: Collection[str], layout: str | None, flag: str | None
) -> _CsvTable:
    lines = itertools.islice(_lines(path, name), _MAX_HEAD_LINES)
    head = [line[:_MAX_HEADER_CHARACTERS] for line in lines]
    separators = "\t,;|" if layout in ("tsv", "unquoted-tsv") else ",;\t|"
    readings = {each: _first_rows(head, each, layout != "unquoted-tsv") for each in separators}
    found = []
    for separator, rows in readings.items():
        position = header_position([row.cells for row in rows], key_columns)
        others = (other for each, other in readings.items() if each != separator)
        if position is not None:
            header = rows[position]
            if not any(_continues_a_table(other, header.first_line) for other in others):
                found.append((separator, header))
    if found:
        # A lone name may be a title that only the right separator shows to be one.
        separator, header = min(found, key=lambda e: (filled(e[1].cells) == 1, e[1].first_line))
        columns = column_names(header.cells, f"{name}, line {header.first_line}")
        return _CsvTable(path, name, header.last_line, separator, columns)
    in_order = sorted(itertools.chain(*readings.values()), key=lambda row: row.first_line)
    first_wide = [row for row in in_order if filled(row.cells) > 1][:1]
    likely = likely_header([row.cells for row in (*first_wide, *readings[separators[0]])])
    raise no_column(name, list(key_columns), likely, flag)


def _first_rows(lines: Sequence[str], separator: str, quoted: bool) -> list[_CsvRow]:
    """The rows that may be titles or the header. A quoted cell may span lines."""
    rows: list[_CsvRow] = []
    start = 0
    while start < len(lines) and len(rows) < MAX_TITLE_ROWS:
        dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": True}
        reader = csv.reader(lines[start : None if quoted else start + 1], strict=True, **dialect)
        try:
            cells, length = next(reader), reader.line_num
        except csv.Error:  # A stray quote must not swallow the lines after it.
            cells, length = next(csv.reader(lines[start : start + 1], **dialect)), 1
        rows.append(_CsvRow(start + 1, start + length, cells))
        start += length
    return rows


def _continues_a_table(rows: Sequence[_CsvRow], line: int) -> bool:
    """Whether, split at this separator, the line is part of a row of data, and so no header."""
    *earlier, row = [row for row in rows if row.first_line <= line]
    if row.first_line < line <= row.last_line:
        return True
    return any(filled(each.cells) > 1 and len(each.cells) == len(row.cells) for each in earlier)


def _is_quoted(table: _CsvTable) -> bool:
    """Whether quotes in a TSV wrap cells, as spreadsheets save them, or are part of the text."""
    lines, stray_quote = 0, False
    try:
        for _, cells in table.rows(quoted=False):
            if len(cells) < len(table.columns):
                return True
            lines += 1
            stray_quote |= any('"' in cell and not _QUOTED_CELL.fullmatch(cell) for cell in cells)
    except CpmiError:
        return True
    if not stray_quote:
        return True
    try:
        rows = sum(1 for _ in table.rows(quoted=True))
    except CpmiError:
        return False
    if rows != lines:
        raise CpmiError(
            f"{table.name}: has {rows:,} rows if its quotes wrap cells, and {lines:,} if they are "
            "text; say which with --input-format csv or --input-format unquoted-tsv"
        )
    return False
