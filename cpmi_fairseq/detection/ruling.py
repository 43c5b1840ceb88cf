"""From a sentence's score and a threshold to its verdict."""

from cpmi_fairseq.detection.scorer import Score
from cpmi_fairseq.detection.source import Source
from cpmi_fairseq.detection.verdict import SentenceVerdict, Word
from cpmi_fairseq.text.segments import WORD, Segment

_EVIDENCE_PASSAGES = 3


def ruling(source: Source, sentence: Segment, score: Score, threshold: float) -> SentenceVerdict:
    # A copy of the source has no risk at all, and passes at any threshold.
    supported = score.risk < threshold or not score.risk
    least = min(threshold, max(score.words))
    at_fault = [
        Word(word[0], sentence.start + word.start(), sentence.start + word.end(), risk)
        for word, risk in zip(WORD.finditer(sentence.text), score.words, strict=True)
        if not supported and risk >= least
    ]
    ranked = score.evidence or [span for span, share in source.ranked(sentence.text) if share]
    return SentenceVerdict(
        sentence.text,
        sentence.start,
        sentence.end,
        risk=score.risk,
        supported=supported,
        evidence=list(map(source.located, ranked[:_EVIDENCE_PASSAGES])),
        unsupported=at_fault,
    )
