"""Which columns of a table hold the document, its summary and its id."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cpmi_fairseq.core.errors import CpmiError

DOCUMENT_COLUMNS = ("document", "article", "text")
SUMMARY_COLUMNS = ("summary", "highlights")

_USUAL = {"document": DOCUMENT_COLUMNS, "summary": SUMMARY_COLUMNS, "id": ("id",)}
FLAG_OF = {"document": "--column", "summary": "--summary-column", "id": "--id-column"}
_MOST_LISTED = 12


def column_name(cell: str) -> str:
    """A header cell in lower case, with any line break or run of spaces in it as one space."""
    return " ".join(cell.lower().split())


@dataclass(frozen=True)
class Columns:
    """The names that the user chose. None stands for whichever usual name the table has."""

    document: str | None = None
    summary: str | None = None
    id: str | None = None
    sheet: str | None = None

    def names(self, role: str) -> tuple[str, ...]:
        """The names under which to look for `role`: "document", "summary" or "id"."""
        chosen = {each: column_name(name) for each in _USUAL if (name := getattr(self, each))}
        if role in chosen:
            return (chosen[role],)
        return tuple(name for name in _USUAL[role] if name not in chosen.values())

    def in_use(self) -> set[str]:
        """The names of all the columns whose text a command may take."""
        return {"reference", *(name for role in _USUAL for name in self.names(role))}

    def value(self, role: str, row: Mapping[str, Any], place: str, required: bool = False) -> Any:
        """The row's value for `role`, or None. Refuses to choose between two columns."""
        names = self.names(role)
        if (required or getattr(self, role)) and not row.keys() & set(names):
            raise no_column(place, names, row, FLAG_OF[role])
        filled = [name for name in names if row.get(name) is not None]
        if len(filled) > 1:
            raise CpmiError(
                f"{place}: the {role} could be in column {filled[0]!r} or {filled[1]!r}; "
                f"choose one with {FLAG_OF[role]}"
            )
        if required and not filled:
            raise CpmiError(f"{place}: no text under {either(names)}")
        return row[filled[0]] if filled else None


def no_column(
    place: object, wanted: Sequence[str], found: Iterable[str], flag: str | None
) -> CpmiError:
    names = [repr(name[:40]) for name in found if name]
    listed = ", ".join(names[:_MOST_LISTED]) + (", ..." if len(names) > _MOST_LISTED else "")
    advice = f"; choose one with {flag}" if flag and names else ""
    return CpmiError(
        f"{place}: no column named {either(wanted)} (found {listed or 'none'}){advice}"
    )


def either(names: Sequence[str]) -> str:
    return " or ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
