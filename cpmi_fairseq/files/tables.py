"""Rows of CSV files as spreadsheets save them."""

import csv
import io
import itertools
from collections.abc import Collection, Iterator
from pathlib import Path

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.records import MAX_DOCUMENT_CHARACTERS, too_long
from cpmi_fairseq.files.lines import read_lines

_SEPARATORS = ",;\t|"
_MAX_TITLE_LINES = 20


def column_name(cell: str) -> str:
    return cell.strip().lower()


def read_table(
    path: Path, name: object, key_columns: Collection[str]
) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield (place, row), with lower-case column names.

    The header is the first line that names one of `key_columns`; it also decides the separator.
    """
    csv.field_size_limit(2 * MAX_DOCUMENT_CHARACTERS)
    lines = (part for line in read_lines(path, name) for part in io.StringIO(line, newline=""))
    header_line, separator, columns = _find_header(lines, name, key_columns)
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    while True:
        place = f"{name}, line {header_line + reader.line_num + 1}"
        try:
            cells = next(reader, None)
        except csv.Error as error:
            if "field limit" in str(error):
                raise too_long(place) from None
            raise CpmiError(f"{place}: broken quoting ({error})") from None
        if cells is None:
            return
        if any(cell.strip() for cell in cells[len(columns) :]):
            raise CpmiError(
                f"{place}: {len(cells)} cells under {len(columns)} columns; "
                f"put quotes around text that contains {separator!r}"
            )
        if any(cell.strip() for cell in cells):
            yield place, dict(itertools.zip_longest(columns, cells[: len(columns)], fillvalue=""))


def _find_header(
    lines: Iterator[str], name: object, key_columns: Collection[str]
) -> tuple[int, str, list[str]]:
    for number, line in enumerate(itertools.islice(lines, _MAX_TITLE_LINES), start=1):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True))
            columns = [column_name(cell) for cell in cells]
            if not set(columns).isdisjoint(key_columns):
                repeated = [column for column in columns if column and columns.count(column) > 1]
                if repeated:
                    raise CpmiError(f"{name}, line {number}: two columns are named {repeated[0]!r}")
                return number, separator, columns
    raise CpmiError(
        f"{name}: no header in the first {_MAX_TITLE_LINES} lines has a column named "
        + " or ".join(key_columns)
    )
