"""The source sentence to check a phrase against, where no detector has named any evidence."""

import math
from collections import Counter
from collections.abc import Sequence

from cpmi_fairseq.text.words import content_stems

# A word this far from the phrase counts half as much as one inside it.
_HALF_WEIGHT_DISTANCE = 3


class SentenceIndex:
    """Ranks by shared words. A flagged phrase is often absent, so its neighbours count too."""

    def __init__(self, sentences: Sequence[str]) -> None:
        self.sentences = sentences
        self._stems = [content_stems(sentence) for sentence in sentences]
        holders = Counter(stem for stems in self._stems for stem in stems)
        self._rarity = {
            stem: math.log((len(sentences) + 1) / count) for stem, count in holders.items()
        }

    def nearest(self, words: Sequence[str], start: int, end: int) -> int | None:
        """The sentence closest to `words[start:end]`, or None if none shares a word."""
        weights: dict[str, float] = {}
        for index, word in enumerate(words):
            distance = max(start - index, index - end + 1, 0)
            closeness = 0.5 ** (distance / _HALF_WEIGHT_DISTANCE)
            for stem in content_stems(word) & self._rarity.keys():
                weights[stem] = max(weights.get(stem, 0), closeness * self._rarity[stem])
        if not weights:
            return None
        scores = [
            math.fsum(weights[stem] for stem in stems & weights.keys()) for stems in self._stems
        ]
        return scores.index(max(scores))
