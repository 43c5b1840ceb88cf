"""A table of figures, rendered as text, JSON or LaTeX."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tabulate import tabulate

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.formats import Format

TABLE_FORMAT = Format("cpmi-table", 1)
STYLES = ("text", "json", "latex")

_LATEX_OF = str.maketrans(
    {
        **{special: f"\\{special}" for special in "&%$#_{}"},
        # At the start of a row, LaTeX would read these as arguments of the `\\` before it.
        **{special: f"{{{special}}}" for special in "[]*"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "−": "$-$",
        "×": r"$\times$",
        "→": r"$\to$",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
        "∞": r"$\infty$",
        "Δ": r"$\Delta$",
        "λ": r"$\lambda$",
        "τ": r"$\tau$",
    }
)


@dataclass(frozen=True)
class Number:
    """A cell shown as `value ± error`. JSON keeps both unrounded. NaN means there is none."""

    value: float
    error: float = math.nan
    digits: int = 3
    signed: bool = False

    def __str__(self) -> str:
        if math.isnan(self.value):
            return "n/a"
        shown = f"{self.value:{'+' if self.signed else ''}.{self.digits}f}"
        return shown if math.isnan(self.error) else f"{shown} ± {self.error:.{self.digits}f}"


Cell = str | int | float | Number | None


@dataclass(frozen=True)
class Table:
    """The first column names the rows. Every string is plain text, in every style."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()

    def render(self, style: str = "text") -> str:
        """The table, ending in a line break."""
        if style == "text":
            return self._text()
        if style == "latex":
            return self._latex()
        if style == "json":
            return json.dumps(self.to_json(), indent=2, ensure_ascii=False) + "\n"
        raise CpmiError(f"unknown table style {style!r}; the styles are {', '.join(STYLES)}")

    def to_json(self) -> dict[str, Any]:
        return TABLE_FORMAT.stamp(
            {
                "title": self.title,
                "columns": list(self.columns),
                "rows": [[_json_cell(cell) for cell in row] for row in self.rows],
                "notes": list(self.notes),
            }
        )

    def _text(self) -> str:
        grid = tabulate(
            [[_plain(cell) for cell in row] for row in self.rows],
            [_plain(column) for column in self.columns],
            disable_numparse=True,
            colalign=["left"] + ["right"] * (len(self.columns) - 1) if self.rows else None,
        )
        notes = "\n".join(_plain(note) for note in self.notes)
        return "\n\n".join(part for part in (_plain(self.title), grid, notes) if part) + "\n"

    def _latex(self) -> str:
        def line(cells: Sequence[Cell]) -> str:
            return " & ".join(_latex(cell) for cell in cells) + r" \\"

        lines = [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{_latex(self.title)}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(self.columns) - 1)}}}",
            r"\hline",
            line(self.columns),
            r"\hline",
            *map(line, self.rows),
            r"\hline",
            r"\end{tabular}",
            *(rf"\par{{\footnotesize\raggedright {_latex(note)}\par}}" for note in self.notes),
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"


def json_number(value: float) -> float | None:
    """The value, or None for NaN and infinity, which JSON cannot hold."""
    return value if math.isfinite(value) else None


def _json_cell(cell: Cell) -> object:
    if isinstance(cell, Number):
        return {"value": json_number(cell.value), "error": json_number(cell.error)}
    return json_number(cell) if isinstance(cell, float) else cell


def _plain(cell: Cell) -> str:
    """One line, with no control character for a terminal to act on."""
    if cell is None:
        return ""
    text = str(Number(cell) if isinstance(cell, float) else cell)
    return "".join(character if character.isprintable() else " " for character in text)


def _latex(cell: Cell) -> str:
    text = _plain(cell)
    return (text if isinstance(cell, str) else text.replace("-", "−")).translate(_LATEX_OF)
