"""The named presets, and the settings file."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cpmi_fairseq.core.errors import CpmiError, CpmiWarning
from cpmi_fairseq.core.formats import Format
from cpmi_fairseq.core.retired_settings import lost_in_migration, migrated
from cpmi_fairseq.core.settings import PENALTY, PRIOR, RISK, SELF, Settings

SETTINGS_FORMAT = Format("cpmi-settings", 1)

# A preset states the whole rule, whatever a model's own settings are.
_PAPER = {**Settings().to_json(PRIOR, PENALTY, RISK), "verify": False}
del _PAPER["review_above"]
_CONTEXT_AWARE = {**_PAPER, "prior": SELF, "renormalize": True, "tau": 0.0}
_OF_THE_RULE = Settings().to_json(PRIOR, PENALTY).keys()

# The models for which λ and τ were tuned, each with its default language model.
KNOWN_RULES: dict[str, dict[str, float]] = {
    "facebook/bart-large-xsum": {"lambda": Settings.lambda_, "tau": Settings.tau},
    # None of 13 other settings did better than the paper's; see docs/results.md.
    "google/flan-t5-base": {"lambda": 0.065602, "tau": 3.5987},
}

PRESETS: dict[str, dict[str, Any]] = {
    "paper": _PAPER,
    "paper-trans2s": {**_PAPER, "lambda": 0.1312, "tau": 3.5618},
    "beam": {**_PAPER, "lambda": 0.0},
    "pmi": {**_PAPER, "tau": 0.0},
    "cad": {**_CONTEXT_AWARE, "lambda": 0.5},
    "adacad": {**_CONTEXT_AWARE, "lambda": 0.3, "adaptive": True},
    "domain-pmi": {**_PAPER, "keyword_tokens": 6},
    "verified": {
        **_PAPER,
        "lambda": 0.0,
        "verify": True,
        "risk_model": "entailment",
    },
}


def names_a_decoder(preset: object, settings: Mapping[str, Any]) -> bool:
    """Whether these ask for one decoder's exact behaviour, and not for the checked default."""
    given = {name.rstrip("_"): value for name, value in settings.items() if value is not None}
    is_cut_or_unchecked = given.get("whole") is False or given.get("verify") is False
    return preset is not None or is_cut_or_unchecked or not given.keys().isdisjoint(_OF_THE_RULE)


def preset_changes(preset: str | Path | None) -> dict[str, Any]:
    """The settings that a preset's name, or the path of a settings file, stands for."""
    if preset is None:
        return {}
    if preset in PRESETS:
        return dict(PRESETS[str(preset)])
    if not Path(preset).is_file():
        raise CpmiError(f"{preset}: neither a settings file nor a preset ({', '.join(PRESETS)})")
    stored = SETTINGS_FORMAT.read(Path(preset))
    if lost := lost_in_migration(stored):
        message = f"{preset}: these settings no longer exist, and are not applied: "
        warnings.warn(message + ", ".join(lost), CpmiWarning, stacklevel=1)
    changes = migrated(stored)
    if changes.pop("notes", None) is not None:
        # `cpmi tune` wrote it, so its minimum is the model's unless it says otherwise.
        changes.setdefault("flexible_min_len", True)
    try:
        Settings().updated(changes)
    except CpmiError as error:
        raise CpmiError(f"{preset}: {error}") from None
    return changes
