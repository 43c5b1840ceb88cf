"""How `accurate` and `fast` rate a claim."""

import math
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

import numpy as np

from cpmi_fairseq.detection.claims import Claim
from cpmi_fairseq.detection.probe import Probe, logits
from cpmi_fairseq.detection.scorer import Score
from cpmi_fairseq.detection.signals import Observer, Reads
from cpmi_fairseq.detection.verdict import Span

_REMEMBERED_CLAIMS = 4096
# In log-odds. int8 moves a risk by about 0.1, and has been seen to move one by 0.61.
_NEAR = 0.75


class ProbeScorer:
    """If `reader` rounds, `exact` loads one that does not.

    Rounding differs by processor. So a claim whose risk is near the threshold is read again
    exactly, and its verdict is the same on every machine.
    """

    def __init__(self, reader: Reads, probe: Probe, exact: Callable[[], Reads] | None = None):
        self._probe, self._observe = probe, Observer(reader)
        self._exact_observer = exact and cache(lambda: Observer(exact()))
        self._remembered = lru_cache(_REMEMBERED_CLAIMS)(self._score)

    def score(self, claims: Sequence[Claim], threshold: float) -> list[Score]:
        scores = [self._remembered(claim, self._observe) for claim in claims]
        if self._exact_observer is None:
            return scores
        return [
            self._remembered(claim, self._exact_observer())
            if _is_near(score.risk, threshold)
            else score
            for claim, score in zip(claims, scores, strict=True)
        ]

    def _score(self, claim: Claim, observe: Observer) -> Score:
        source = claim.source
        if copied := claim.copied:
            return Score.throughout(claim, 0.0, list(map(source.span_of, copied)))
        risk, words = 0.0, list[float]()
        relevance: dict[Span, float] = {}
        for piece in claim.pieces():
            seen = observe(piece)
            own_risk, own_words = self._probe.risks(seen)
            risk, words = max(risk, own_risk), [*words, *own_words]
            found = logits(self._probe.passage, seen.passage_features)
            for index, value in zip(seen.premise, found, strict=True):
                span = source.as_evidence(index)
                relevance[span] = max(value, relevance.get(span, -np.inf))
        return Score(risk, words, sorted(relevance, key=lambda span: -relevance[span]))


def _is_near(risk: float, threshold: float) -> bool:
    lower, higher = sorted((risk * (1 - threshold), threshold * (1 - risk)))
    return higher < lower * math.exp(_NEAR)
