"""Choosing, among the sentences written for a long document's parts, those of its summary."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from cpmi_fairseq.detection.source import Source
from cpmi_fairseq.text.cohesion import leans_back, overlaps, points_back
from cpmi_fairseq.text.words import FUNCTION_WORDS, stem, terms

# A report opens by naming its subject, so its first so many content words count for more.
_OPENING_WORDS, _OPENING_BONUS = 100, 3
# What a word is still worth once a chosen sentence holds it.
_REPEAT_DISCOUNT = 0.4
# What a sentence is worth if its quarter of the document has had its say.
_CROWDING_DISCOUNT = 0.6
_FOCUS_BONUS = 2
# A sentence in which a document says what it is about is worth this many times more.
_PURPOSE_BONUS = 3
STATES_ITS_PURPOSE = re.compile(
    r"(?:This|The) (?:report|paper|document|study|article|agreement|guide|memo) (?:\w+ly )?\w+s\b"
)
_POINTS_TO_A_FIGURE = re.compile(
    r"\b(?:Table|Figure|Appendix|Exhibit) [\dA-Z]\b|\b(?:\w+ed|the) (?:above|below)\b(?! \W?\d)"
)
_POINTS_TO_A_THING = re.compile(
    r"\A(?:Some|Others|Many|Most|Several|All|One|None) "
    r"(?:of the[ms]|\w+ed\b|are|were|ha[dv]|was|is)"
    r"|\b(?:these|this(?! (?:report|year|month|week))|those(?! (?:who|that|with|of|in)\b)) \w"
)
_QUARTERS, _QUARTERS_WANTED = 4, 3
# Below 1, so that a short sentence does not win for its shortness alone.
_LENGTH_EXPONENT = 0.4


@dataclass(frozen=True)
class Candidate:
    """A sentence that the summary may have, its length in tokens, and its part of the document."""

    text: str
    size: int
    part: str = ""


def choose(
    document: str,
    candidates: Sequence[Candidate],
    room: int,
    favours_opening: bool = True,
    focus: str = "",
) -> list[int]:
    """The places, in order, of the candidates that cover the document best in `room` tokens.

    They come from three of its four quarters, if any that do so fit. At least one is chosen.
    One that points back is chosen only after the one before it, from the same part.
    """
    worth, source = _worth_of_phrases(document, favours_opening), Source(document)
    worth |= dict.fromkeys(_stems(focus), _FOCUS_BONUS * max(worth.values(), default=1))
    phrases = [dict.fromkeys(_phrases(_stems(each.text))) for each in candidates]
    quarters = [_quarter(source, each.text, len(document)) for each in candidates]
    crowding: Counter[int] = Counter()
    chosen: list[int] = []

    def gain(place: int) -> float:
        candidate = candidates[place]
        value = sum(worth.get(phrase, 0) for phrase in phrases[place])
        value *= _PURPOSE_BONUS if STATES_ITS_PURPOSE.match(candidate.text) and not focus else 1
        return (
            value
            * _CROWDING_DISCOUNT ** crowding[quarters[place]]
            / candidate.size**_LENGTH_EXPONENT
        )

    def is_stranded(place: int) -> bool:
        text, part = candidates[place].text, candidates[place].part
        if _POINTS_TO_A_FIGURE.search(text) or STATES_ITS_PURPOSE.match(text):
            return not STATES_ITS_PURPOSE.match(text)
        is_leaning = leans_back(text) or points_back(text) or bool(_POINTS_TO_A_THING.search(text))
        return is_leaning and not (place - 1 in chosen and candidates[place - 1].part == part)

    def leaves_room_for_other_quarters(place: int) -> bool:
        heard = {*crowding, quarters[place]}
        others = sorted(size for quarter, size in shortest.items() if quarter not in heard)
        return candidates[place].size + sum(others[: max(0, _QUARTERS_WANTED - len(heard))]) <= room

    left = list(range(len(candidates)))
    while fitting := [n for n in left if candidates[n].size <= room and not is_stranded(n)]:
        longest_first = sorted(fitting, key=lambda place: -candidates[place].size)
        shortest = {quarters[place]: candidates[place].size for place in longest_first}
        best = max(list(filter(leaves_room_for_other_quarters, fitting)) or fitting, key=gain)
        left.remove(best)
        if overlaps(candidates[best].text, [candidates[place].text for place in chosen]):
            continue
        chosen.append(best)
        room -= candidates[best].size
        crowding[quarters[best]] += 1
        worth |= {phrase: _REPEAT_DISCOUNT * worth.get(phrase, 0) for phrase in phrases[best]}
    return sorted(chosen) or list(range(len(candidates)))[:1]


def _worth_of_phrases(document: str, favours_opening: bool) -> dict[Hashable, float]:
    """A word or a pair of words is worth more the more often the document uses it."""
    stems = _stems(document)
    opening = set(stems[:_OPENING_WORDS]) if favours_opening else set()
    worth: dict[Hashable, float] = {
        pair: math.log(count) for pair, count in Counter(itertools.pairwise(stems)).items()
    }
    for word, count in Counter(stems).items():
        # A word that never comes again, as in a letterhead, gets no bonus.
        worth[word] = math.log1p(count) + _OPENING_BONUS * math.log(count) * (word in opening)
    return worth


def _stems(text: str) -> list[str]:
    return [stem(term) for term in terms(text) if term not in FUNCTION_WORDS]


def _phrases(stems: list[str]) -> list[Hashable]:
    return [*stems, *itertools.pairwise(stems)]


def _quarter(source: Source, sentence: str, length: int) -> int:
    """That of the passage which shares most with the sentence."""
    shares = source.coverage(sentence)
    return _QUARTERS * source.passages[shares.argmax()].span.start // length if len(shares) else 0
