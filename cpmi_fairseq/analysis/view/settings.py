"""The line under each system's name: its settings, or those that set it apart from the others."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from cpmi_fairseq.core.retired_settings import migrated
from cpmi_fairseq.core.settings import Settings

_MAIN = ("model", "lm", "lambda", "tau", "beam", "precision")
_LABELS = {"model": "", "lm": "LM ", "lambda": "λ ", "tau": "τ ", "precision": ""}


def describe_settings(systems: Sequence[Mapping[str, Any]]) -> list[str]:
    """A line for each system. One that stores no settings gets an empty line."""
    known = [_completed(settings) for settings in systems if settings]
    if len(known) < 2:
        return [_line(settings, _MAIN) for settings in systems]
    names = dict.fromkeys(name for settings in known for name in settings)
    differing = [
        name for name in names if any(each.get(name) != known[0].get(name) for each in known)
    ]
    # Fingerprints tell systems apart only when nothing readable does.
    differing = [name for name in differing if "fingerprint" not in name] or differing
    shown = list(dict.fromkeys(["model", *differing])) if differing else _MAIN
    lines = [_line(_completed(settings), shown) for settings in systems]
    return lines if differing else [line and f"{line} (the same settings)" for line in lines]


def _completed(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A run from before a setting existed had its default. A repair may have decoded nothing."""
    return {**Settings().to_json(), **migrated(settings)} if "beam" in settings else dict(settings)


def _line(settings: Mapping[str, Any], names: Sequence[str]) -> str:
    is_plain = settings.get("lambda") == 0 and not settings.get("adaptive")
    return " · ".join(
        _LABELS.get(name, f"{name} ") + _value(settings[name])
        for name in names
        if settings.get(name) is not None and not (is_plain and name in ("lm", "tau"))
    )


def _value(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)
