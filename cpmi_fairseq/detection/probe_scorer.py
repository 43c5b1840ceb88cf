"""How `accurate` and `fast` rate a claim."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from cpmi_fairseq.detection.claims import Claim
from cpmi_fairseq.detection.probe import Probe, logits
from cpmi_fairseq.detection.scorer import Score
from cpmi_fairseq.detection.signals import Observer, Reads
from cpmi_fairseq.detection.verdict import Span

_REMEMBERED_CLAIMS = 4096


class ProbeScorer:
    def __init__(self, reader: Reads, probe: Probe) -> None:
        self._observe, self._probe = Observer(reader), probe
        self._remembered = lru_cache(_REMEMBERED_CLAIMS)(self._score)

    def score(self, claims: Sequence[Claim], threshold: float) -> list[Score]:
        return list(map(self._remembered, claims))

    def _score(self, claim: Claim) -> Score:
        source = claim.source
        if copied := source.copies.find(claim.text):
            return Score.throughout(claim, 0.0, list(map(source.span_of, copied)))
        risk, words = 0.0, list[float]()
        relevance: dict[Span, float] = {}
        for piece in claim.pieces():
            seen = self._observe(source, piece)
            own_risk, own_words = self._probe.risks(seen)
            risk, words = max(risk, own_risk), [*words, *own_words]
            found = logits(self._probe.passage, seen.passage_features)
            for index, value in zip(seen.premise, found, strict=True):
                span = source.as_evidence(index)
                relevance[span] = max(value, relevance.get(span, -np.inf))
        return Score(risk, words, sorted(relevance, key=lambda span: -relevance[span]))
