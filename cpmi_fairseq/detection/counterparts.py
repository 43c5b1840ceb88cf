"""Finding what a passage says in the place of a summary's phrase, by the words around it."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cpmi_fairseq.detection.wording import Token, Wording

# The words that differ may take in this many function words on each side of the flagged ones.
_REACH, _COST_OF_REACH = 2, 1.5
# A passage that repeats itself would otherwise give a great many pairs of cuts.
_MOST_CUTS = 24
_JOINING = frozenset(("and", "but", "so", "which", "who", "because", "while", "although"))
_HEDGING = frozenset(("may", "might", "could", "should", "must", "will", "not", "never", "no"))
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
    lefts = _cuts(sentence, words.start, passage, -1)
    rights = _cuts(sentence, words.stop, passage, 1)
    rated: dict[Match, float] = {}
    for (start, first, before), (stop, last, after) in itertools.product(lefts, rights):
        found = Match(range(start, stop), range(first, last))
        if (
            before + after < _LEAST_FRAME
            or not 0 <= last - first <= stop - start + _MOST_EXTRA_WORDS
        ):
            continue
        is_firm = min(before, after) > 1 or _is_alike(sentence, passage, found)
        if is_firm and _could_replace(sentence, passage, found):
            rated[found] = before + after - _COST_OF_REACH * len(found.ours)
    most = max(rated.values(), default=0)
    best = [found for found, worth in rated.items() if worth == most]
    return best[0] if len(best) == 1 else None


def _cuts(sentence: Wording, edge: int, passage: Wording, step: int) -> list[tuple[int, int, int]]:
    """Each cut in the sentence and in the passage beyond which the two agree, with their frame."""
    cuts = [edge]
    for token in _outwards(sentence, edge, step)[:_REACH]:
        if token.is_content or not sentence.goes_on(cuts[-1] - 1):
            break
        cuts.append(cuts[-1] + step)
    places = itertools.product(cuts, range(len(passage.tokens) + 1))
    framed = (
        (ours, theirs, _frame(sentence, ours, passage, theirs, step)) for ours, theirs in places
    )
    return sorted((each for each in framed if each[2]), key=lambda each: -each[2])[:_MOST_CUTS]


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
    """Whether the two sides are both names, or figures and their units, or end in the same word.

    A frame that is weak on one side does not show by itself where the counterpart ends.
    """
    ours, theirs = sentence.at(found.ours), passage.at(found.theirs)
    if not theirs:
        return False
    if ours[0].is_figure or (
        sentence.goes_on(found.ours.start - 1) and sentence.tokens[found.ours.start - 1].is_figure
    ):
        return [one.is_figure for one in ours] == [one.is_figure for one in theirs]
    is_name = all(one.is_capitalised for one in (*ours, *theirs))
    return is_name or (ours[-1].is_content and ours[-1].key == theirs[-1].key)


def _could_replace(sentence: Wording, passage: Wording, found: Match) -> bool:
    """Whether the passage's side is one phrase, of the same sort, that the sentence lacks."""
    ours, theirs = sentence.at(found.ours), passage.at(found.theirs)
    own = {token.key for token in ours}
    elsewhere = {token.key for token in sentence.tokens if token.is_content}
    new = [token for token in theirs if token.key not in own]
    if any(token.key in elsewhere or token.text.lower() in _JOINING for token in new):
        return False
    if not all(map(passage.goes_on, found.theirs[:-1])):
        return False
    # Words that are simply added, or that replace a preposition, show a sentence built otherwise.
    is_hedge = any(token.text.lower() in _HEDGING for token in theirs)
    if sentence.has_content(found.ours) and not (passage.has_content(found.theirs) or is_hedge):
        return False
    has_figure, _ = sort = _sort(sentence, found.ours)
    extra = sum(token.is_content for token in theirs) - sum(token.is_content for token in ours)
    return extra <= (not has_figure) and (not theirs or sort == _sort(passage, found.theirs))


def _sort(text: Wording, words: range) -> tuple[bool, bool]:
    """Whether the words hold a figure, and whether they hold a name."""
    tokens = text.at(words)
    return any(one.is_figure for one in tokens), any(one.is_capitalised for one in tokens)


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
            ends = sentence.tokens[cut - 1], passage.tokens[other - 1]
            breaks_off = step > 0 and not all(token.is_content for token in ends)
            if is_bare or breaks_off or (sentence.splits(cut) and passage.splits(other)):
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
