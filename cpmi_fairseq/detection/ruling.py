"""From a sentence's score and a threshold to its verdict."""

from dataclasses import replace

from cpmi_fairseq.detection.citing import MOST_PASSAGES, bearing_on, nearest_passages
from cpmi_fairseq.detection.reasons import reason
from cpmi_fairseq.detection.scorer import CONTRADICTED_FROM, Score
from cpmi_fairseq.detection.source import Source
from cpmi_fairseq.detection.verdict import (
    CONTRADICTED,
    NOT_FOUND,
    SUPPORTED,
    UNCHECKED,
    SentenceVerdict,
    Word,
)
from cpmi_fairseq.text.segments import WORD, Segment


def ruling(source: Source, sentence: Segment, score: Score, threshold: float) -> SentenceVerdict:
    # A copy of the source has no risk at all, and passes at any threshold.
    supported = score.risk < threshold or not score.risk
    least = min(threshold, max(score.words))
    words = list(zip(WORD.finditer(sentence.text), score.words, strict=True))
    flagged = [place for place, risk in enumerate(score.words) if not supported and risk >= least]
    cited = list(score.evidence[:MOST_PASSAGES] or bearing_on(source, sentence.text))
    own = nearest_passages(sentence.text.split(), flagged, cited)
    passages = {place: cited.index(span) for place, span in own.items()}
    at_fault = []
    for place in flagged:
        word, risk = words[place]
        start, end = (sentence.start + edge for edge in word.span())
        at_fault.append(Word(word[0], start, end, risk, passages.get(place)))
    failure = CONTRADICTED if score.contradiction >= CONTRADICTED_FROM else NOT_FOUND
    failure = failure if score.is_checked else UNCHECKED
    found = SentenceVerdict(
        sentence.text,
        sentence.start,
        sentence.end,
        risk=score.risk,
        supported=supported,
        evidence=list(map(source.located, cited)),
        unsupported=at_fault,
        verdict=SUPPORTED if supported else failure,
    )
    known = score.working if supported else score.objection
    return replace(found, reason=known or reason(source, found))


def on_blank(sentence: str) -> SentenceVerdict:
    """The verdict on a sentence that has no words."""
    why = "The sentence is empty."
    return SentenceVerdict(sentence, 0, len(sentence), 1.0, False, verdict=NOT_FOUND, reason=why)
