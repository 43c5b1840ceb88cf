"""A verdict as one number, for clients that cut at a half."""

from cpmi_fairseq.detection.verdict import Verdict

_HIGHEST_FAILING = 0.4999


def score_of(found: Verdict, threshold: float) -> float:
    """From 1 at no risk to 0 at a risk of 1. It is at least 0.5 just if `found` is supported."""
    if found.supported:
        return round(1 - found.risk / threshold / 2, 4) if found.risk else 1.0
    if found.risk >= 1:
        return 0.0
    return min(round((1 - found.risk) / (1 - threshold) / 2, 4), _HIGHEST_FAILING)
