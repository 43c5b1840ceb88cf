"""What openpyxl's streaming reader leaves out of a sheet: merged cells and formulas not yet run."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

_MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"


class Merge(NamedTuple):
    """A merged range, with rows and columns counted from 1."""

    left: int
    top: int
    right: int
    bottom: int
    name: str


@dataclass
class SheetLayout:
    # The merged ranges, by their top row.
    merges: dict[int, list[Merge]] = field(default_factory=dict)
    # The (row, column) of each formula that has no saved value.
    unsaved: set[tuple[int, int]] = field(default_factory=set)


def read_layout(sheet: Any) -> SheetLayout:
    from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries
    from openpyxl.xml.functions import iterparse

    layout, zeros, was_calculated, row = SheetLayout(), set(), False, 0
    with sheet._get_source() as source:
        for _, node in iterparse(source):
            if node.tag == f"{_MAIN}mergeCell":
                merge = Merge._make([*range_boundaries(node.get("ref")), node.get("ref")])
                layout.merges.setdefault(int(merge.top), []).append(merge)
            elif node.tag == f"{_MAIN}row":
                row, column = int(float(node.get("r", row + 1))), 0
                for cell in node:
                    column = coordinate_to_tuple(cell.get("r"))[1] if cell.get("r") else column + 1
                    if cell.find(f"{_MAIN}f") is None:
                        continue
                    value = cell.findtext(f"{_MAIN}v")
                    if value == "0" and cell.get("t", "n") == "n":
                        zeros.add((row, column))
                    elif value or cell.get("t") in ("str", "inlineStr"):
                        was_calculated = True
                    else:
                        layout.unsaved.add((row, column))
                node.clear()
    if not was_calculated:  # XlsxWriter saves 0 as the value of every formula.
        layout.unsaved |= zeros
    return layout
