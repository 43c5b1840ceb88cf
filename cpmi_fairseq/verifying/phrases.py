"""A text's short phrases, and which of another text's could stand in the place of one.

The detector passes a jumble of the source's own words, so these tests alone keep the grammar.
"""

import bisect
import re
from collections.abc import Iterator, Sequence

import numpy as np

from cpmi_fairseq.detection.verdict import Span
from cpmi_fairseq.detection.wording import Token, Wording
from cpmi_fairseq.text.segments import WORD

MOST_WORDS = 7
_BETWEEN_PARTS = " | "
_ENDING = re.compile(r"(?:ing|ed|ly|['’]s|(?<![su])s)\Z")
# "81-year-old" gives way only to another age.
_COMPOUND = re.compile(r"-(?:year|month|week|day|hour|minute)\b.*")
_SMALL_SORTS = {
    "subject": "he she it they",
    "owner": "his her its their",
    "article": "a an the",
    "auxiliary": "is are was were be been being has have had do does did",
    "modal": "may might could can should must will would shall",
    "denial": "not no cannot",
    "scope": "everyone everybody everything anyone anybody anything nobody nothing someone",
    "ly": "never always",
}
_SORT_OF = {word: sort for sort, words in _SMALL_SORTS.items() for word in words.split()}
# Many a past tense has no ending.
_ALIKE = {"ed": ("ed", "word"), "word": ("word", "ed"), "article": (), "auxiliary": ()}
_FACTS = ("figure", "name")


class Phrases:
    """A text's tokens with a column for each of their traits, and `spans` of them, [n, 2].

    `words` holds the place of each token's word, with the parts split on whitespace.
    """

    def __init__(self, parts: Sequence[str]) -> None:
        text = _BETWEEN_PARTS.join(parts)
        self.wording = wording = Wording(Span(text, 0, len(text)))
        self.tokens = tokens = wording.tokens
        starts, place = [], 0
        for part in parts:
            starts += [place + word.start() for word in WORD.finditer(part)]
            place += len(part) + len(_BETWEEN_PARTS)
        self.words = [bisect.bisect_right(starts, token.start) - 1 for token in tokens]
        self.content = np.array([token.is_content for token in tokens], dtype=bool)
        self.figure = np.array([token.is_figure for token in tokens], dtype=bool)
        self.name = np.array([token.is_capitalised for token in tokens], dtype=bool)
        self.sort = np.array(list(map(_sort, tokens)))
        # These are of the cut before each token, and after the last.
        cuts = range(len(tokens) + 1)
        self.pause = np.array([not wording.goes_on(cut - 1) for cut in cuts])
        self.splits = np.array(list(map(wording.splits, cuts)))
        self.in_name = self.splits & np.r_[False, self.name] & np.r_[self.name, False]
        self.spans = np.array([*self._spans()], dtype=int).reshape(-1, 2)

    def _spans(self) -> Iterator[tuple[int, int]]:
        """No phrase runs over a pause, but for the comma in a date."""
        for start in range(len(self.tokens)):
            for stop in range(start + 1, min(start + MOST_WORDS, len(self.tokens)) + 1):
                yield start, stop
                is_date = stop - start > 1 and self.figure[stop - 1 : stop + 1].sum() == 2
                if self.pause[stop] and not (is_date and self.name[stop - 2]):
                    break


def inside(spans: np.ndarray) -> np.ndarray:
    """[n, MOST_WORDS]: the tokens of each span, with the last repeated to fill the row."""
    return np.asarray(np.minimum(spans[:, :1] + np.arange(MOST_WORDS), spans[:, 1:] - 1))


def same_facts(ours: Phrases, theirs: Phrases, span: np.ndarray) -> np.ndarray:
    """Which of their phrases is a name for our name or pronoun, or a figure for our figure."""
    (start, stop), (first, end) = span, theirs.spans.T
    own, other = ours.sort[start:stop], theirs.sort[inside(theirs.spans)]
    # Part of a name gives way only to the same part of another, or a whole one to its surname.
    is_whole = theirs.in_name[end] <= ours.in_name[stop]
    if stop - start == 1 and own[0] in ("subject", "owner"):
        is_plain = (other == "name").all(axis=1) & is_whole & ~theirs.in_name[first]
        return np.asarray(is_plain | ((end - first == 1) & (other[:, 0] == own[0])))
    is_whole &= theirs.in_name[first] <= ours.in_name[start]
    if np.isin(own, _FACTS).all():
        is_alike = np.isin(other, _FACTS).all(axis=1)
        for sort in _FACTS:
            is_alike &= (other == sort).any(axis=1) == (sort in own)
        return np.asarray(is_alike & is_whole)
    is_amount = stop - start == 2 and own[0] == "figure" and ours.content[stop - 1]
    is_like = (end - first == 2) & (other[:, 0] == "figure") & theirs.content[end - 1]
    return np.asarray(is_amount & is_like & ~np.isin(other[:, 1], _FACTS))


def same_part(ours: Phrases, theirs: Phrases, span: np.ndarray, is_same: np.ndarray) -> np.ndarray:
    """Which of their phrases plays the part of ours: one word of its sort, or any in its frame.

    `is_same` says which of our tokens are which of theirs.
    """
    (start, stop), (first, end) = span, theirs.spans.T
    same, content = np.pad(is_same, 1), np.pad(ours.content, 1)
    before = same[start, first] & ~ours.pause[start] & ~theirs.pause[first]
    after = same[stop + 1, end + 1] & ~ours.pause[stop] & ~theirs.pause[end]
    is_framed = before | (ours.pause[start] & theirs.pause[first])
    is_framed &= after | (ours.pause[stop] & theirs.pause[end])
    is_framed &= (before & (content[start] | after)) | (after & content[stop + 1])
    is_framed &= ours.content[stop - 1] == theirs.content[end - 1]
    is_framed &= ~repeating(theirs, span, is_same)
    own, other = str(ours.sort[start]), theirs.sort[first]
    if stop - start > 1 or own in (*_FACTS, "subject", "owner"):
        return np.asarray(is_framed)
    is_alike = (end - first == 1) & np.isin(other, _ALIKE.get(own, (own,)))
    # A word that ends our clause cannot be one that goes on to its object or its noun.
    following = np.r_[theirs.sort, ["pause"]][end]
    goes_on = ~theirs.pause[end] & (np.r_[theirs.content, False][end] | (following == "article"))
    is_alike &= ~(ours.pause[stop] & goes_on)
    # "Decided to close" cannot become "suggested to close".
    if stop < len(ours.tokens) and ours.tokens[stop].text == "to":
        is_alike &= after
    if own == "slight":
        is_alike &= before | after
    return np.asarray(is_alike | is_framed)


def repeating(theirs: Phrases, span: np.ndarray, is_same: np.ndarray) -> np.ndarray:
    """Which of their phrases holds a content word that our sentence has outside `span`."""
    elsewhere = np.delete(is_same, slice(*span), axis=0).any(axis=0) & theirs.content
    return np.asarray(elsewhere[inside(theirs.spans)].any(axis=1))


def _sort(token: Token) -> str:
    """Words of one sort can stand for each other without harm to the grammar."""
    word = token.text.lower()
    if word in _SORT_OF and token.text not in ("May", "Will", "IT"):
        return _SORT_OF[word]
    if token.is_figure and (unit := _COMPOUND.search(word)):
        return unit[0]
    if token.is_figure or token.is_capitalised or not token.is_content:
        return "figure" if token.is_figure else "name" if token.is_content else "slight"
    return "".join(_ENDING.findall(word)) or "word"
