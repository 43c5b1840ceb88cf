"""Reading and comparing fairseq dictionaries."""

import itertools
from pathlib import Path

from fairseq.data import Dictionary

from cpmi_fairseq.core.errors import CpmiError, first_line


def load_dictionary(path: Path) -> Dictionary:
    try:
        return Dictionary.load(str(path))
    except Exception as error:  # fairseq raises a bare Exception for a wrong encoding.
        raise CpmiError(f"{path}: not a fairseq dictionary ({first_line(error)})") from None


def require_same(expected: Dictionary, expected_name: str, other: Dictionary, name: str) -> None:
    for index, (wanted, found) in enumerate(itertools.zip_longest(expected.symbols, other.symbols)):
        if wanted != found:
            raise CpmiError(
                f"the dictionaries differ at index {index}: {expected_name} has "
                f"{_shown(wanted)}, {name} has {_shown(found)}"
            )


def _shown(symbol: str | None) -> str:
    return "no more entries" if symbol is None else repr(symbol)
