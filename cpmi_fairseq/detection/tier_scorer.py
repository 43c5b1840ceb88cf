"""How `accurate` and `fast` score a claim: which readings it gets, and how they add up."""

import math
from collections.abc import Callable, Sequence
from functools import cache

from cpmi_fairseq.core.recent import recent
from cpmi_fairseq.detection.claims import Claim
from cpmi_fairseq.detection.scorer import CONTRADICTED_FROM, Score
from cpmi_fairseq.detection.signals import Setting, setting_of
from cpmi_fairseq.engine.kernels import has_compiled_kernels

Rates = Callable[[Setting], Score]

_REMEMBERED_CLAIMS = 4096
# In log-odds. int8 has been seen to move a risk by 0.63, and a contradiction by 0.3.
_NEAR_RISK, _NEAR_CONTRADICTION = 0.75, 0.4
# Without the compiled kernels, weights may have 7 bits, and a risk has moved by 0.77.
_WIDER_ON_TORCH = 4 / 3
_DOUBTED_FROM = -1.25
_TINY = 1e-9


class TierScorer:
    """If `rate` rounds, `exact` loads a rater that does not.

    Rounding differs by processor. So a claim whose verdict is in the balance is read again
    exactly, and that verdict is the same on every machine.
    """

    def __init__(self, rate: Rates, exact: Callable[[], Rates] | None = None) -> None:
        self._rate, self._exact = rate, exact and cache(exact)
        self._remembered = recent(_REMEMBERED_CLAIMS)(_scored)

    def score(self, claims: Sequence[Claim], threshold: float) -> list[Score]:
        scores = [self._remembered(claim, self._rate) for claim in claims]
        if self._exact is None:
            return scores
        return [
            self._remembered(claim, self._exact()) if _is_close(score, threshold) else score
            for claim, score in zip(claims, scores, strict=True)
        ]


def _scored(claim: Claim, rate: Rates) -> Score:
    if claim.copied:
        return Score.throughout(claim, 0.0, list(map(claim.source.span_of, claim.copied)))
    return _joined([_read(piece, rate) for piece in claim.pieces()])


def _read(claim: Claim, rate: Rates) -> Score:
    """A doubted claim that joins several facts is read again, each fact with its own evidence."""
    whole = _read_once(claim, rate)
    # The facts' say grows with the doubt, so that no rounding makes the risk jump.
    say = min((_log_odds(whole.risk) - _DOUBTED_FROM) / 2, 0.5)
    if say <= 0 or whole.objection or whole.working or len(facts := claim.facts()) < 2:
        return whole
    apart = _joined([_read_once(fact, rate) for fact in facts])
    risk = 1 / (1 + math.exp(-say * _log_odds(apart.risk) - (1 - say) * _log_odds(whole.risk)))
    words = [risk * (each / apart.risk) for each in apart.words]
    return apart._replace(risk=risk, words=words, likeness=whole.likeness)


def _read_once(claim: Claim, rate: Rates) -> Score:
    return rate(setting_of(claim)) if claim.text else Score.throughout(claim, 0.0)


def _joined(parts: Sequence[Score]) -> Score:
    """A claim is as bad as its worst part. Each part's best passage comes before any other."""
    worst, *_ = ordered = sorted(parts, key=lambda part: -part.risk)
    best = (span for part in ordered for span in part.evidence[:1])
    evidence = dict.fromkeys([*best, *(span for part in ordered for span in part.evidence)])
    words = [risk for part in parts for risk in part.words]
    working = " ".join(filter(None, (part.working for part in parts)))
    likeness = None if parts[1:] else worst.likeness
    return worst._replace(words=words, evidence=list(evidence), working=working, likeness=likeness)


def _is_close(score: Score, threshold: float) -> bool:
    is_failing = 0 < threshold <= score.risk
    return _is_near(score.risk, threshold, _NEAR_RISK) or (
        is_failing and _is_near(score.contradiction, CONTRADICTED_FROM, _NEAR_CONTRADICTION)
    )


def _is_near(chance: float, threshold: float, margin: float) -> bool:
    is_open = min(chance, threshold) > 0 and threshold < 1
    margin *= 1 if has_compiled_kernels() else _WIDER_ON_TORCH
    return is_open and abs(_log_odds(chance) - _log_odds(threshold)) < margin


def _log_odds(chance: float) -> float:
    return math.log(max(chance, _TINY) / max(1 - chance, _TINY))
