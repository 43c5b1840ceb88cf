"""How `accurate` and `fast` rate a claim."""

import numpy as np

from cpmi_fairseq.detection.claims import Claim
from cpmi_fairseq.detection.detector import Score
from cpmi_fairseq.detection.probe import Probe, logits
from cpmi_fairseq.detection.signals import Observer, Reads
from cpmi_fairseq.detection.source import Source
from cpmi_fairseq.detection.verdict import Span


class ProbeScorer:
    def __init__(self, reader: Reads, probe: Probe) -> None:
        self._observe, self._probe = Observer(reader), probe

    def score(self, source: Source, claim: Claim) -> Score:
        if copied := source.copies.find(claim.text):
            return Score([0.0] * len(claim.words), list(map(source.span_of, copied)))
        risks: list[float] = []
        relevance: dict[Span, float] = {}
        clauses = [
            (Claim(tuple(words), claim.context), held)
            for words, held in source.clauses(claim.words)
        ]
        for piece, held in [(piece, held) for each, held in clauses for piece in each.pieces()]:
            seen = self._observe(held, piece)
            risks += self._probe.word_risks(seen).tolist()
            found = logits(self._probe.passage, seen.passage_features)
            for index, value in zip(seen.premise, found, strict=True):
                span = source.as_evidence(index)
                relevance[span] = max(value, relevance.get(span, -np.inf))
        return Score(risks, sorted(relevance, key=lambda span: -relevance[span]))
