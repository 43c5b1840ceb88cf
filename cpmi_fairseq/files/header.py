"""Telling a table's header from the titles above it and the data below it."""

import re
from collections.abc import Collection, Sequence

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.files.columns import Columns, column_name

MAX_TITLE_ROWS = 20

Cells = Sequence[str]

# A column's name has at most three words, and does not end as a sentence does.
_NAME = re.compile(r"(\S+ ){0,2}\S*(?<![.!?])")


def header_position(rows: Sequence[Cells], key_columns: Collection[str]) -> int | None:
    """Which of a table's first rows names a key column and has only titles above it."""
    for position, cells in enumerate(rows):
        if _names_a_key(cells, key_columns) and not _is_a_title(rows, position, key_columns):
            return position if _are_titles(rows[:position], cells) else None
    return None


def column_names(header: Cells, place: str) -> list[str]:
    names = [column_name(cell) for cell in header]
    seen = set()
    for name in filter(None, names):
        if name in seen:
            raise CpmiError(f"{place}: two columns are named {name!r}")
        seen.add(name)
    return names


def likely_header(rows: Sequence[Cells]) -> list[str]:
    """The columns to list in a message, where no row names the wanted one."""
    worded = [cells for cells in rows if not _has_a_number(cells)] or rows
    wide = (cells for least in (2, 1) for cells in worded if filled(cells) >= least)
    return [column_name(cell) for cell in next(wide, [])]


def filled(cells: Cells) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _names_a_key(cells: Cells, key_columns: Collection[str]) -> bool:
    return any(column_name(cell) in key_columns for cell in cells)


def _is_a_title(rows: Sequence[Cells], position: int, key_columns: Collection[str]) -> bool:
    """Whether a row that holds a key column's name, and no more, stands above the real header."""
    below = [cells for cells in rows[position + 1 :] if filled(cells)]
    if filled(rows[position]) > 1 or not below:
        return False
    is_set_off = not filled(rows[position + 1])
    if is_set_off and _names_a_key(below[0], key_columns) and not _has_a_number(below[0]):
        return True
    wide = next((cells for cells in below if filled(cells) > 1), None)
    if wide is None or _has_a_number(wide):
        return False
    are_names = all(_NAME.fullmatch(column_name(cell)) for cell in wide)
    return _names_a_key(wide, key_columns) or (are_names and wide is below[0])


def _has_a_number(cells: Cells) -> bool:
    return any(cell.strip().isdecimal() for cell in cells)


def _are_titles(above: Sequence[Cells], header: Cells) -> bool:
    """Titles are narrower than the header: one cell each, unless an empty row sets them off.

    Wider ones, such as names for groups of columns, need a header with two of the usual names.
    """
    widest = max(map(filled, above), default=0)
    if widest == 0:
        return True
    if _has_a_number(header):
        return False
    if filled(above[-1]) == 0:
        return widest < max(filled(header), 2)
    usual = Columns().in_use().intersection(map(column_name, header))
    return widest < filled(header) and (widest == 1 or len(usual) > 1)
