"""Which passages a verdict cites, and to which of them each flagged word points."""

import bisect
import itertools
from collections.abc import Sequence

from cpmi_fairseq.detection.source import Source
from cpmi_fairseq.detection.verdict import Span
from cpmi_fairseq.text.segments import Segment
from cpmi_fairseq.text.words import content_stems

MOST_PASSAGES = 3
# One shared word shows nothing, unless it is this share of the claim, weighted by rarity.
_LEAST_SHARE = 0.2
# A passage that adds no word is still cited if it holds nearly as much as the best.
_NEAR_THE_BEST = 0.7
_MOST_CANDIDATES = 20
# A word takes another passage than the sentence's best only if that one fits this much better.
_CLEARLY_BETTER = 1.25


def bearing_on(source: Source, claim: str) -> list[Span]:
    """The passages that share enough words with the claim to be worth reading, the best first."""
    stems = content_stems(claim)
    missing, best = set(stems), 0.0
    found: list[Span] = []
    for span, share in source.ranked(claim)[:_MOST_CANDIDATES]:
        # Every turn of a speaker has their name, whatever it is about.
        speaker = speaker_of(source, span)
        shared = (stems & content_stems(span.text)) - content_stems(speaker)
        if (speaker and not shared) or not share or (share < _LEAST_SHARE and len(shared) < 2):
            continue
        best = max(best, share)
        if shared & missing or share >= _NEAR_THE_BEST * best:
            found.append(span)
            missing -= shared
    return found[:MOST_PASSAGES]


def nearest_passages(
    words: Sequence[str], flagged: Sequence[int], passages: Sequence[Span]
) -> dict[int, Span]:
    """For the place of each flagged word, the passage that shares most with the words around it.

    A run of flagged words counts for little itself: a wrong name stands in the wrong passage.
    """
    if len(passages) < 2:
        return {place: passage for place in flagged for passage in passages}
    stems = [content_stems(word) for word in words]
    held = [content_stems(passage.text) for passage in passages]
    found: dict[int, Span] = {}
    for _, group in itertools.groupby(enumerate(flagged), lambda pair: pair[1] - pair[0]):
        run = [place for _, place in group]
        away = (max(run[0] - place, place - run[-1]) for place in range(len(words)))
        weights = [1 / (1 + distance) if distance > 0 else 0.1 for distance in away]
        fits = [sum(w for w, own in zip(weights, stems, strict=True) if own & has) for has in held]
        fits[0] *= _CLEARLY_BETTER
        found |= dict.fromkeys(run, passages[fits.index(max(fits))])
    return found


def sentence_at(source: Source, span: Span) -> Segment:
    """The source's sentence in which the span starts."""
    place = bisect.bisect_right(source.sentences, span.start, key=lambda each: each.start)
    return source.sentences[max(place - 1, 0)]


def speaker_of(source: Source, span: Span) -> str:
    """Who speaks at the start of the span. It is empty outside a conversation."""
    return sentence_at(source, span).speaker if source.is_conversation else ""
