"""Choosing, among the sentences written for a long document's parts, those of its summary."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from cpmi_fairseq.text.words import FUNCTION_WORDS, content_stems, stem, terms
from cpmi_fairseq.verifying.sentences import leans_back, repeats

# What a word is still worth once a chosen sentence holds it.
_REPEAT_DISCOUNT = 0.4
# What a sentence is worth if its quarter of the document has had its say.
_CROWDING_DISCOUNT = 0.6
_LEANING_DISCOUNT = 0.5
_QUARTERS = 4
# Below 1, so that a short sentence does not win for its shortness alone.
_LENGTH_EXPONENT = 0.7


@dataclass(frozen=True)
class Candidate:
    """A sentence of the summary of part number `part`, with its length in tokens."""

    text: str
    part: int
    size: int


def choose(document: str, candidates: Sequence[Candidate], room: int) -> list[int]:
    """The places, in order, of the candidates that cover the document best in `room` tokens.

    A word is worth more the more often the document uses it. At least one sentence is chosen.
    """
    counts = Counter(stem(term) for term in terms(document) if term not in FUNCTION_WORDS)
    worth = {word: math.log1p(count) for word, count in counts.items()}
    words = [content_stems(candidate.text) for candidate in candidates]
    parts = 1 + max((candidate.part for candidate in candidates), default=0)
    crowding: Counter[int] = Counter()
    chosen: list[int] = []

    def gain(place: int) -> float:
        candidate = candidates[place]
        value = sum(worth.get(word, 0) for word in words[place]) / candidate.size**_LENGTH_EXPONENT
        is_stranded = leans_back(candidate.text) and place - 1 not in chosen
        crowded = crowding[candidate.part * _QUARTERS // parts]
        return value * _CROWDING_DISCOUNT**crowded * _LEANING_DISCOUNT**is_stranded

    left = list(range(len(candidates)))
    while left := [place for place in left if candidates[place].size <= room]:
        best = max(left, key=gain)
        left.remove(best)
        if repeats(candidates[best].text, (candidates[place].text for place in chosen)):
            continue
        chosen.append(best)
        room -= candidates[best].size
        crowding[candidates[best].part * _QUARTERS // parts] += 1
        worth |= {word: _REPEAT_DISCOUNT * worth.get(word, 0) for word in words[best]}
    return sorted(chosen) or list(range(len(candidates)))[:1]
