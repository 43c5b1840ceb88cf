"""Reading settings that an earlier release stored, some of which no longer exist."""

from collections.abc import Mapping
from typing import Any

from cpmi_fairseq.core.settings import NO_RISK, is_risk_model

# Each with the value at which it did nothing.
RETIRED = {"rerank": 0, "rerank_above": 0.5, "retry_penalty": 0.0, "mend_preset": ""}
# It was the default risk model: a count of new words, which changed no summary.
LOOKUP = "lookup"


def migrated(stored: Mapping[str, Any]) -> dict[str, Any]:
    """The settings as they are named today. The detector takes the place of a judge."""
    settings = {name: value for name, value in stored.items() if name not in RETIRED}
    if settings.get("risk_model") == LOOKUP:
        settings["risk_model"] = NO_RISK
    elif _names_a_judge(stored):
        settings["risk_model"] = "accurate"
    return settings


def lost_in_migration(stored: Mapping[str, Any]) -> list[str]:
    """The name and value of each stored setting that had an effect which is now gone."""
    names = [name for name in RETIRED if name != "rerank_above" and stored.get(name)]
    return [f"{name} {stored[name]}" for name in names + ["risk_model"] * _names_a_judge(stored)]


def _names_a_judge(stored: Mapping[str, Any]) -> bool:
    name = stored.get("risk_model")
    return isinstance(name, str) and name != LOOKUP and not is_risk_model(name)
