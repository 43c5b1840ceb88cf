"""Writing rows as a CSV file that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Iterable, Mapping
from typing import Any

from cpmi_fairseq.core.terminal import printable

# Without it, Excel reads UTF-8 as the local code page.
BYTE_ORDER_MARK = "\ufeff"
CUT_MARK = " [cut to fit a spreadsheet's cell]"

_MAX_CELL_UNITS = 32_767  # Excel's limit, in UTF-16 code units.
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def csv_lines(row: Mapping[str, Any], with_header: bool) -> str:
    text = io.StringIO()
    # Quoting every text keeps a spreadsheet that also splits at semicolons out of it.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    if with_header:
        text.write(BYTE_ORDER_MARK + ",".join(row) + "\r\n")
    writer.writerow(map(_cell, row.values()))
    return text.getvalue()


def _cell(value: Any) -> str | float:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return round(value, 4)
    text = printable((value if isinstance(value, str) else _joined(value)).replace("\r\n", "\n"))
    if text.lstrip().startswith(_FORMULA_STARTS):
        text = f"'{text}"
    units = text.encode("utf-16-le")
    if len(units) <= 2 * _MAX_CELL_UNITS:
        return text
    return units[: 2 * (_MAX_CELL_UNITS - len(CUT_MARK))].decode("utf-16-le", "ignore") + CUT_MARK


def _joined(values: Iterable[object]) -> str:
    return "\n".join(map(str, values))
