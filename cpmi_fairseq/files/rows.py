"""The rows of a table in any layout, each a dictionary with lower-case column names."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.files import decode
from cpmi_fairseq.core.formats import parse_json
from cpmi_fairseq.files.columns import FLAG_OF, Columns
from cpmi_fairseq.files.header import column_names
from cpmi_fairseq.files.libraries import library, reading_as
from cpmi_fairseq.files.lines import MAX_LINE_BYTES, read_json_lines
from cpmi_fairseq.files.packed import check_unpacked_size, open_bytes, read_bytes
from cpmi_fairseq.files.tables import read_table
from cpmi_fairseq.files.workbooks import ERROR_VALUES, read_workbook

MAX_JSON_BYTES = 256_000_000

Rows = Iterator[tuple[str, dict[str, Any]]]
_Values = Iterator[tuple[str, Any]]

_PARQUET_BATCH_ROWS = 64
_NO_ID = re.compile(r"((grand |sub-?)?totals?:?)?", re.IGNORECASE)
_TWO_OBJECT_LINES = re.compile(rb"(\xef\xbb\xbf)?\s*\{[^\n]*\}[ \t\r]*\n\s*\{")


def read_rows(path: Path, name: object, layout: str, columns: Columns, key: str) -> Rows:
    """Yield (place, row). The header is known by the column for `key`: document or summary."""
    if layout == "xlsx":
        return _without_margins(read_workbook(path, name, columns, key), columns)
    if columns.sheet is not None:
        raise CpmiError(f"{name}: is not a workbook, so it has no sheet to choose")
    readers = {"jsonl": read_json_lines, "json": _json_values, "parquet": _parquet_values}
    if layout in readers:
        return _objects(readers[layout](path, name))
    rows = read_table(path, name, columns.names(key), layout, FLAG_OF[key])
    return _without_margins(_without_errors(rows, columns.in_use()), columns)


def _without_margins(rows: Rows, columns: Columns) -> Rows:
    """Leave out rows of units and totals: they have no text, and "Total" or nothing for an id.

    A table without ids keeps them, because its rows are known by their numbers.
    """
    ids, in_use = columns.names("id"), columns.in_use()
    for place, row in rows:
        own_id = next((row[name] for name in ids if name in row), None)
        has_text = any(row[name].strip() for name in in_use.intersection(row).difference(ids))
        if has_text or own_id is None or not _NO_ID.fullmatch(own_id.strip()):
            yield place, row


def _without_errors(rows: Rows, in_use: set[str]) -> Rows:
    """A spreadsheet saves a failed formula in a CSV file as the name of its error."""
    for place, row in rows:
        for column, text in row.items():
            if column in in_use and text in ERROR_VALUES:
                raise CpmiError(
                    f"{place}: column {column!r} holds a spreadsheet's error, {text}; "
                    "correct the cell or empty it"
                )
        yield place, row


def _objects(values: _Values) -> Rows:
    for place, value in values:
        if not isinstance(value, dict):
            raise CpmiError(f"{place}: expected a JSON object, not {type(value).__name__}")
        yield place, dict(zip(column_names(list(value), place), value.values(), strict=True))


def _json_values(path: Path, name: object) -> _Values:
    """The items of an array, one object, or JSON Lines, which Hugging Face saves as .json."""
    with open_bytes(path, name) as file:
        start = file.read(MAX_LINE_BYTES)
    if _TWO_OBJECT_LINES.match(start):
        return read_json_lines(path, name)
    content = read_bytes(path, name, MAX_JSON_BYTES, " for a .json file; save it as JSON Lines")
    whole = parse_json(decode(content, name), name)
    items = enumerate(whole if isinstance(whole, list) else [whole], start=1)
    return ((f"{name}, item {number}", item) for number, item in items)


def _parquet_values(path: Path, name: object) -> _Values:
    parquet = library("pyarrow.parquet", name)
    numbers = itertools.count(1)
    with open_bytes(path, name) as file:
        with reading_as("a Parquet file", name):
            table = parquet.ParquetFile(file)
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            check_unpacked_size(sum(group.total_byte_size for group in groups), path, name)
            batches = table.iter_batches(_PARQUET_BATCH_ROWS)
        while True:
            with reading_as("a Parquet file", name):
                batch = next(batches, None)
                if batch is None:
                    return
                rows = batch.to_pylist()
            yield from ((f"{name}, row {next(numbers)}", row) for row in rows)
