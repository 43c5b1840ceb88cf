"""Decoding settings, the named presets, and the settings file."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.formats import Format

DEFAULT_MODEL = "facebook/bart-large-cnn"
DEFAULT_LM = "openai-community/gpt2"
PRECISIONS = ("fp32", "int8", "fp16", "bf16")
MAX_BEAM = 1000

SETTINGS_FORMAT = Format("cpmi-settings", 1)


@dataclass(frozen=True)
class Settings:
    """Lengths count the summary's tokens, without start and end markers."""

    lambda_: float = 0.065602
    tau: float = 3.5987
    beam: int = 5
    min_len: int = 1
    max_len: int = 200
    no_repeat_ngram_size: int = 0
    length_penalty: float = 1.0

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if isinstance(value, bool) or not isinstance(value, (int, field.type)):  # type: ignore[arg-type]
                kind = "a whole number" if field.type is int else "a number"
                raise CpmiError(f"{_public_name(field.name)} must be {kind}, not {value!r}")
        rules = {
            "lambda_": (0 <= self.lambda_ < math.inf, "finite and at least 0"),
            "tau": (self.tau >= 0, "at least 0"),
            "beam": (1 <= self.beam <= MAX_BEAM, f"from 1 to {MAX_BEAM}"),
            "max_len": (self.max_len >= 1, "at least 1"),
            "min_len": (0 <= self.min_len <= self.max_len, f"from 0 to max_len ({self.max_len})"),
            "no_repeat_ngram_size": (self.no_repeat_ngram_size >= 0, "at least 0"),
            "length_penalty": (abs(self.length_penalty) <= 10, "from -10 to 10"),
        }
        for name, (holds, rule) in rules.items():
            if not holds:
                raise CpmiError(f"{_public_name(name)} must be {rule}, not {getattr(self, name)}")

    @property
    def uses_lm(self) -> bool:
        return self.lambda_ > 0 and self.tau < math.inf

    def updated(self, changes: Mapping[str, Any]) -> "Settings":
        """A copy with `changes`, whose keys are field names or those of `to_json`.

        None leaves a setting as it is. An inherited length limit gives way to a new one.
        """
        known = {_public_name(field.name): field.name for field in dataclasses.fields(self)}
        values = {}
        for key, value in changes.items():
            if _public_name(key) not in known:
                raise CpmiError(f"unknown setting {key!r}; the settings are {', '.join(known)}")
            if value is not None:
                values[known[_public_name(key)]] = math.inf if value == "inf" else value
        if isinstance(values.get("max_len"), int):
            values.setdefault("min_len", max(0, min(self.min_len, values["max_len"])))
        if isinstance(values.get("min_len"), int):
            values.setdefault("max_len", max(self.max_len, values["min_len"]))
        return dataclasses.replace(self, **values)

    def to_json(self) -> dict[str, Any]:
        return {
            _public_name(name): "inf" if value == math.inf else value
            for name, value in dataclasses.asdict(self).items()
        }


def _public_name(field_name: str) -> str:
    return field_name.rstrip("_")


PRESETS: dict[str, dict[str, Any]] = {
    "paper": {"lambda": Settings.lambda_, "tau": Settings.tau},
    "paper-trans2s": {"lambda": 0.1312, "tau": 3.5618},
    "beam": {"lambda": 0.0},
    "pmi": {"tau": 0.0},
}


def preset_changes(preset: str | Path | None) -> dict[str, Any]:
    """The settings that a preset's name, or the path of a settings file, stands for."""
    if preset is None:
        return {}
    if preset in PRESETS:
        return dict(PRESETS[str(preset)])
    if not Path(preset).is_file():
        raise CpmiError(f"{preset}: neither a settings file nor a preset ({', '.join(PRESETS)})")
    changes = SETTINGS_FORMAT.read(Path(preset))
    changes.pop("notes", None)
    try:
        Settings().updated(changes)
    except CpmiError as error:
        raise CpmiError(f"{preset}: {error}") from None
    return changes
