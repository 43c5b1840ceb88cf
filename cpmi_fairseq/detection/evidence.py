"""The part of a source that bears on a claim."""

import math
from collections import Counter
from collections.abc import Callable, Iterator

from cpmi_fairseq.text.segments import cut_at_sentences
from cpmi_fairseq.text.windows import pieces
from cpmi_fairseq.text.words import content_stems, normalize

MAX_PASSAGE_WORDS = 60
# Only text with few spaces gets this far.
_MAX_PASSAGE_TOKENS = 200
# What a word is still worth once a chosen passage holds it.
_REPEAT_DISCOUNT = 0.3
# News puts its gist first, often in other words than the summary's.
_LEAD_BONUS = 2.0


def passages(text: str) -> Iterator[list[str]]:
    """The words of each sentence, in even pieces where it is very long. Case plays no part."""
    words = text.split()
    start = 0
    for sentence in cut_at_sentences(text.lower()):
        length = len(sentence.split())
        size = math.ceil(length / math.ceil(length / MAX_PASSAGE_WORDS))
        for offset in range(0, length, size):
            yield words[start + offset : start + min(offset + size, length)]
        start += length


class Evidence:
    def __init__(self, document: str, count_tokens: Callable[[str], int]) -> None:
        self._passages = [
            piece
            for words in passages(document)
            for piece in pieces(normalize(" ".join(words)), count_tokens, _MAX_PASSAGE_TOKENS)
        ]
        self._lengths = [count_tokens(passage) for passage in self._passages]
        self._stems = [content_stems(passage) for passage in self._passages]
        self._frequency = Counter(stem for stems in self._stems for stem in stems)

    def premise(self, claim: str, max_tokens: int) -> str:
        """Passages that between them cover the claim's rarer words, in the source's order."""
        worth = {
            stem: math.log(1 + len(self._passages) / self._frequency[stem])
            for stem in sorted(content_stems(claim) & self._frequency.keys())
        }

        def gain(index: int) -> float:
            held = self._stems[index]
            return sum(worth[stem] for stem in worth if stem in held) + _LEAD_BONUS / (1 + index)

        chosen, left = [], list(range(len(self._passages)))
        while left := [index for index in left if self._lengths[index] <= max_tokens]:
            best = max(left, key=gain)
            left.remove(best)
            chosen.append(best)
            max_tokens -= self._lengths[best]
            for stem in self._stems[best] & worth.keys():
                worth[stem] *= _REPEAT_DISCOUNT
        return " ".join(self._passages[index] for index in sorted(chosen))
