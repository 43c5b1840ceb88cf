"""Telling a table's header from the titles above it and the data below it."""

from collections.abc import Collection, Sequence

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.files.columns import column_name

MAX_TITLE_ROWS = 20

Cells = Sequence[str]


def header_position(rows: Sequence[Cells], key_columns: Collection[str]) -> int | None:
    """Which of a table's first rows names a key column and has only titles above it."""
    for position, cells in enumerate(rows):
        if any(column_name(cell) in key_columns for cell in cells):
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


def _has_a_number(cells: Cells) -> bool:
    return any(cell.strip().isdecimal() for cell in cells)


def _are_titles(above: Sequence[Cells], header: Cells) -> bool:
    """Titles are narrower than the header: one cell each, unless an empty row sets them off."""
    widest = max(map(filled, above), default=0)
    if widest == 0:
        return True
    if _has_a_number(header):
        return False
    if filled(above[-1]) == 0:
        return widest < max(filled(header), 2)
    return widest == 1 < filled(header)
