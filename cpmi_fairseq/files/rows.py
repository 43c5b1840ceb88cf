"""The rows of a table in any layout, each a dictionary with lower-case column names."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.files.columns import FLAG_OF, Columns
from cpmi_fairseq.files.header import column_names
from cpmi_fairseq.files.lines import read_json_lines
from cpmi_fairseq.files.tables import read_table

Rows = Iterator[tuple[str, dict[str, Any]]]


def read_rows(path: Path, name: object, layout: str, columns: Columns, key: str) -> Rows:
    """Yield (place, row). The header is known by the column for `key`: document or summary."""
    if layout == "jsonl":
        return _objects(read_json_lines(path, name))
    return read_table(path, name, columns.names(key), layout, FLAG_OF[key])


def _objects(values: Iterator[tuple[str, Any]]) -> Rows:
    for place, value in values:
        if not isinstance(value, dict):
            raise CpmiError(f"{place}: expected a JSON object, not {type(value).__name__}")
        yield place, dict(zip(column_names(list(value), place), value.values(), strict=True))
