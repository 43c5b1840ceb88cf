"""The search space: for each setting to tune, a range or a list of values."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.settings import FIELDS, Settings


@dataclass(frozen=True)
class Range:
    """Values to search, both ends included. Ends of type int give whole numbers."""

    low: float
    high: float

    @property
    def logarithmic(self) -> bool:
        return self.low > 0 and self.high >= 10 * self.low

    @property
    def whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    def at(self, share: float) -> float:
        """The value `share` of the way along."""
        if self.logarithmic:
            value = self.low * (self.high / self.low) ** share
        else:
            value = self.low + (self.high - self.low) * share
        return round(value) if self.whole else value

    def __str__(self) -> str:
        return f"{self.low:g}:{self.high:g}"


@dataclass(frozen=True)
class Choice:
    values: tuple[Any, ...]

    def at(self, share: float) -> Any:
        return self.values[int(share * len(self.values))]

    def __str__(self) -> str:
        return ",".join(map(str, self.values))


Dimension = Range | Choice
# Keyed by the names of a settings file.
Space = Mapping[str, Dimension]

# Wide around the published values, 0.066 and 0.131.
DEFAULT_LAMBDA = Range(0.01, 0.5)
DEFAULT_TRIALS = 30

_READERS: dict[type, Any] = {int: int, float: float, str: str.strip, bool: json.loads}


def rounded(value: float) -> float:
    """The value, rounded so that it is easy to read and to type again."""
    return float(f"{value:.4g}")


def tau_around(entropies: Sequence[float]) -> Dimension:
    """The paper's range: the mean entropy, give or take one standard deviation."""
    mean, deviation = np.mean(entropies), np.std(entropies)
    return _between(max(float(mean - deviation), 0), float(mean + deviation))


def tau_by_share(entropies: Sequence[float]) -> Dimension:
    """A range of τ: from a gate open on three steps in four, to one open on one in fifty."""
    return _between(*np.percentile(entropies, [25, 98]))


def _between(low: float, high: float) -> Dimension:
    low, high = rounded(low), rounded(high)
    return Range(low, high) if low < high else Choice((low,))


def parse_dimension(text: str) -> tuple[str, Dimension]:
    """Parse a --search argument: `NAME=LOW:HIGH` or `NAME=A,B,C`."""
    name, _, spelt = text.partition("=")
    name = name.strip().replace("-", "_")
    is_range = ":" in spelt
    values = [_value(name, part, text) for part in spelt.split(":" if is_range else ",")]
    if not is_range:
        return name, Choice(tuple(dict.fromkeys(values)))
    numbers = all(type(value) in (int, float) for value in values)
    if not numbers or len(values) != 2 or not values[0] < values[1] < float("inf"):
        raise CpmiError(f"{text}: a range is LOW:HIGH, two finite numbers with the lower first")
    return name, Range(*values)


def _value(name: str, spelt: str, text: str) -> Any:
    """The value, of the setting's own type and checked by its own rules."""
    if name not in FIELDS:
        raise CpmiError(f"{text}: expected NAME=VALUES, with NAME one of {', '.join(FIELDS)}")
    read = _READERS[FIELDS[name].type]
    try:
        value = read(spelt)
    except ValueError:
        raise CpmiError(f"{text}: {spelt!r} is not a value of {name}") from None
    Settings().updated({name: value})
    return value
