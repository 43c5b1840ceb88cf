"""Finding what a passage says in the place of a summary's phrase, by the words around it."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cpmi_fairseq.detection.wording import Token, Wording

# The words that differ may reach this far beyond the flagged ones, on each side.
_REACH = 2
# A counterpart may be this many words longer than its phrase.
_MOST_EXTRA_WORDS = 3
# A shared content word counts 2, and a shared function word or pause counts 1.
_LEAST_FRAME, _MOST_FRAME_WORDS = 4, 4
_KINDS = {
    "weekday": r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day",
    "date": r"(?:\d\d?(?:st|nd|rd|th)? )?(?:January|February|March|April|May|June|July|August"
    r"|September|October|November|December)(?: \d\d?)?",
    "year": r"(?:19|20)\d\d",
    "share": r"[\d.]+(?:%| per ?cent)",
    "money": r"[$£€¥][\d,.]+(?:[kmb]n?| [mb]illion)?",
}
_KIND = re.compile("|".join(f"(?P<{name}>{form})" for name, form in _KINDS.items()))
_MOST_WORDS_OF_A_KIND = 3


class Match(NamedTuple):
    """The passage has its tokens `theirs` where the sentence has its tokens `ours`."""

    ours: range
    theirs: range


def counterpart(sentence: Wording, words: range, passage: Wording) -> Match | None:
    """None unless one stretch of the passage plainly stands in the place of `words`.

    Each side of the match means something alone, so it may take in words that they share.
    """
    found = _framed(sentence, words, passage) or _of_its_kind(sentence, words, passage)
    if found is None:
        return None
    found = _widened(sentence, passage, found)
    if not (sentence.has_content(found.ours) and passage.has_content(found.theirs)):
        return None
    return None if _says_the_same(sentence, passage, found) else found


def _framed(sentence: Wording, words: range, passage: Wording) -> Match | None:
    """The stretch that has the same words on both sides of it as the phrase has."""
    starts = range(max(words.start - _REACH, 0), words.start + 1)
    stops = range(words.stop, min(words.stop + _REACH, len(sentence.tokens)) + 1)
    places = range(len(passage.tokens) + 1)
    lefts = [
        (a, b, n) for a in starts for b in places if (n := _frame(sentence, a, passage, b, -1))
    ]
    rights = [(a, b, n) for a in stops for b in places if (n := _frame(sentence, a, passage, b, 1))]
    rated: dict[Match, float] = {}
    for (start, first, before), (stop, last, after) in itertools.product(lefts, rights):
        found = Match(range(start, stop), range(first, last))
        if not 0 <= last - first <= len(found.ours) + _MOST_EXTRA_WORDS:
            continue
        if not all(map(passage.goes_on, found.theirs[:-1])) or before + after < _LEAST_FRAME:
            continue
        if min(before, after) > 1 or _is_alike(sentence, passage, found):
            rated[found] = before + after - (len(found.ours) - len(words)) * 2.5
    best = [found for found, worth in rated.items() if worth == max(rated.values())]
    return best[0] if len(best) == 1 else None


def _frame(sentence: Wording, ours: int, passage: Wording, theirs: int, step: int) -> int:
    """How much the two texts share from these cuts on, leftwards if `step` is -1."""
    pairs = zip(_outwards(sentence, ours, step), _outwards(passage, theirs, step), strict=False)
    shared = itertools.takewhile(lambda pair: pair[0].key == pair[1].key, pairs)
    worth = sum(1 + one.is_content for one, _ in shared)
    return worth or not (sentence.goes_on(ours - 1) or passage.goes_on(theirs - 1))


def _outwards(text: Wording, cut: int, step: int) -> Sequence[Token]:
    if step > 0:
        return text.tokens[cut : cut + _MOST_FRAME_WORDS]
    return text.tokens[max(cut - _MOST_FRAME_WORDS, 0) : cut][::-1]


def _is_alike(sentence: Wording, passage: Wording, found: Match) -> bool:
    """Whether both sides are figures, or both names, or they share a content word.

    A frame that is weak on one side does not show by itself where the counterpart ends.
    """
    ours = [sentence.tokens[place] for place in found.ours]
    theirs = [passage.tokens[place] for place in found.theirs]
    if not theirs:
        return False
    if any(one.is_figure for one in ours) or any(one.is_figure for one in theirs):
        return [one.is_figure for one in ours] == [one.is_figure for one in theirs]
    return all(one.is_capitalised for one in (*ours, *theirs)) or any(
        one.is_content and one.key == other.key for one in ours for other in theirs
    )


def _of_its_kind(sentence: Wording, words: range, passage: Wording) -> Match | None:
    """The passage's only date, share or sum of money, if the phrase is another of that kind."""
    for kind, ours in _of_known_kinds(sentence):
        beyond = [sentence.tokens[place] for place in words if place not in ours]
        if len(beyond) < len(words) and not any(token.is_content for token in beyond):
            theirs = [found for other, found in _of_known_kinds(passage) if other == kind]
            if len(theirs) == 1 and passage.cut(theirs[0]).text not in sentence.span.text:
                return Match(ours, theirs[0])
    return None


def _of_known_kinds(text: Wording) -> Iterator[tuple[str | None, range]]:
    start = 0
    while start < len(text.tokens):
        for stop in range(min(start + _MOST_WORDS_OF_A_KIND, len(text.tokens)), start, -1):
            if found := _KIND.fullmatch(text.cut(range(start, stop)).text):
                yield found.lastgroup, range(start, stop)
                break
        start = stop


def _widened(sentence: Wording, passage: Wording, found: Match) -> Match:
    """Takes in shared words, on both sides alike, so that one side can still replace the other."""
    while True:
        ours, theirs = found
        is_bare = not (sentence.has_content(ours) and passage.has_content(theirs))
        for step, cut, other in ((1, ours.stop, theirs.stop), (-1, ours.start, theirs.start)):
            is_joined = sentence.goes_on(cut - 1) and passage.goes_on(other - 1)
            if not (is_joined and _frame(sentence, cut, passage, other, step)):
                continue
            if is_bare or (sentence.splits(cut) and passage.splits(other)):
                found = Match(*(range(r.start - (step < 0), r.stop + (step > 0)) for r in found))
                break
        else:
            return found


def _says_the_same(sentence: Wording, passage: Wording, found: Match) -> bool:
    """Case counts only inside a word, as between Mb and MB, and where both texts have case."""
    ours, theirs = sentence.cut(found.ours).text, passage.cut(found.theirs).text
    if ours.casefold().split() != theirs.casefold().split():
        return False
    pairs = zip(ours.split(), theirs.split(), strict=True)
    return all(a[1:] == b[1:] or a.islower() or b.islower() for a, b in pairs)
