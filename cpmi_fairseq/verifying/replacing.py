"""Which phrase of the evidence belongs in the place of which phrase of a faulty sentence.

Every pair of short phrases is rated by signs that `benchmarks.verified.fit_replacing` weighs.
"""

import bisect
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import NamedTuple

import numpy as np

from cpmi_fairseq.detection.likeness import Likeness
from cpmi_fairseq.detection.verdict import Span
from cpmi_fairseq.detection.wording import Token, Wording
from cpmi_fairseq.text.segments import WORD

WEIGHTS_FILE = "replacing.json"
# The weight under this name rates the chance that no phrase is right.
NO_PHRASE = "no_phrase"
_MOST_WORDS, _MOST_RANKED = 7, 30
# A phrase must hold a word whose risk is this near the worst word's.
_SUSPECT_FROM, _MOST_SUSPECTS = 0.8, 5
_ENDING = re.compile(r"(?:ing|ed|ly|['’]s|(?<!s)s)\Z")
_SMALL_SORTS = {
    "subject": "he she it they",
    "owner": "his her its their",
    "object": "him them",
    "modal": "may might could can should must will would shall",
    "denial": "not no never cannot",
}
_SORT_OF = {word: sort for sort, words in _SMALL_SORTS.items() for word in words.split()}
# A phrase that ends in a word of one of these sorts gives way only to another such.
_STRICT_SORTS = ("ing", "ly", "denial", "modal", "object")


class Replacement(NamedTuple):
    """`text` may be what the source has in the place of `phrase`, with this `chance`."""

    phrase: Span
    text: str
    chance: float


@dataclass(frozen=True)
class Candidates:
    """Row n pairs the sentence's tokens `ours[n]` with the evidence's, `theirs[n]`."""

    sentence: Wording
    evidence: Wording
    ours: np.ndarray  # [rows, 2]: start and stop
    theirs: np.ndarray
    signs: dict[str, np.ndarray]

    def pair(self, row: int) -> tuple[Span, str]:
        theirs = self.evidence.cut(range(*self.theirs[row]))
        return self.sentence.cut(range(*self.ours[row])), theirs.text


def replacements(
    sentence: str, risks: Sequence[float], likeness: Likeness
) -> Iterator[Replacement]:
    """The likeliest first. `risks` runs parallel to the sentence split on whitespace."""
    if found := candidates(sentence, risks, likeness):
        weights = _weights()
        worth = np.sum([weights[name] * sign for name, sign in found.signs.items()], axis=0)
        chances = np.exp(worth - np.logaddexp.reduce([*worth, weights[NO_PHRASE]]))
        summed: defaultdict[tuple[Span, str], float] = defaultdict(float)
        for row in np.argsort(-chances, kind="stable")[:_MOST_RANKED]:
            summed[found.pair(row)] += float(chances[row])
        ranked = sorted(summed, key=lambda pair: -summed[pair])
        yield from (Replacement(*pair, summed[pair]) for pair in ranked)


def candidates(sentence: str, risks: Sequence[float], likeness: Likeness) -> Candidates | None:
    ours, theirs = _Side(sentence), _Side(" | ".join(likeness.passages), likeness.passages)
    if not (ours.tokens and theirs.tokens and max(risks)):
        return None
    blame = np.array(risks)[ours.words] / max(risks)
    worst = np.argsort(-blame, kind="stable")[:_MOST_SUSPECTS]
    suspects = worst[blame[worst] >= _SUSPECT_FROM]
    held = (ours.phrases[:, :1] <= suspects) & (suspects < ours.phrases[:, 1:])
    suspected = ours.phrases[held.any(axis=1)]
    if not len(suspected):
        return None
    cosines = likeness.cosines[:, ours.words][:, :, theirs.words].astype(float)
    is_same = np.array([[one.key == other.key for other in theirs.tokens] for one in ours.tokens])
    parts = [_rows(ours, theirs, span, blame, cosines, is_same) for span in suspected]
    signs = {name: np.concatenate([part[1][name] for part in parts]) for name in parts[0][1]}
    own = np.repeat(suspected, [len(part[0]) for part in parts], axis=0)
    others = np.concatenate([part[0] for part in parts])
    return Candidates(ours.wording, theirs.wording, own, others, signs) if len(own) else None


class _Side:
    """A text's tokens, with a column for each of their traits, and its short phrases."""

    def __init__(self, text: str, parts: Sequence[str] = ()) -> None:
        self.wording = wording = Wording(Span(text, 0, len(text)))
        self.tokens = tokens = wording.tokens
        starts, place = [], 0
        for part in parts or [text]:
            starts += [place + word.start() for word in WORD.finditer(part)]
            place += len(part) + len(" | ")
        self.words = [bisect.bisect_right(starts, token.start) - 1 for token in tokens]
        self.content = np.array([token.is_content for token in tokens])
        self.figure = np.array([token.is_figure for token in tokens])
        self.name = np.array([token.is_capitalised for token in tokens])
        self.sort = np.array(list(map(_sort, tokens)))
        self.shape = np.array([re.sub(r"[\d.,]+", "0", token.text.lower()) for token in tokens])
        # These are of the cut before each token, and after the last.
        cuts = range(len(tokens) + 1)
        self.pause = np.array([not wording.goes_on(cut - 1) for cut in cuts])
        self.splits = np.array(list(map(wording.splits, cuts)))
        self.in_name = self.splits & np.r_[False, self.name] & np.r_[self.name, False]
        self.phrases = np.array([*self._phrases()], dtype=int).reshape(-1, 2)

    def _phrases(self) -> Iterator[tuple[int, int]]:
        """No phrase runs over a pause, but for the comma in a date."""
        for start in range(len(self.tokens)):
            for stop in range(start + 1, min(start + _MOST_WORDS, len(self.tokens)) + 1):
                yield start, stop
                is_date = stop - start > 1 and self.figure[stop - 1 : stop + 1].sum() == 2
                if self.pause[stop] and not (is_date and self.name[stop - 2]):
                    break


def _sort(token: Token) -> str:
    """Words of one sort can stand for each other without harm to the grammar."""
    word = token.text.lower()
    if word in _SORT_OF and token.text not in ("May", "Will"):
        return _SORT_OF[word]
    if token.is_figure or token.is_capitalised or not token.is_content:
        return "figure" if token.is_figure else "name" if token.is_content else "slight"
    return "".join(_ENDING.findall(word)) or "word"


def _rows(
    ours: _Side,
    theirs: _Side,
    span: np.ndarray,
    blame: np.ndarray,
    cosines: np.ndarray,
    is_same: np.ndarray,
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The evidence's phrases that may replace one of the sentence's, and the signs of each."""
    start, stop = span
    first, end = theirs.phrases.T
    # A word that both phrases start or end with is no part of the change, unless words are added.
    shared = is_same[start, first].astype(int) + is_same[stop - 1, end - 1]
    is_added = (stop - start == 1) & (end - first > 1) & (shared > 0)
    phrases = theirs.phrases[((shared == 0) | is_added) & _is_grammatical(ours, theirs, span)]
    first, end = phrases.T
    size, own = end - first, slice(start, stop)
    # Each phrase's tokens, the last repeated to fill the row.
    inside = np.minimum(first[:, None] + np.arange(_MOST_WORDS), end[:, None] - 1)
    shares = (np.arange(_MOST_WORDS) < size[:, None]) / size[:, None]
    spelling, meaning = cosines[0], cosines[-2:].mean(axis=0)
    near, same = np.pad(meaning, 1), np.pad(is_same, 1)
    beside = np.pad(blame, 1)[[start, stop + 1]] * ~ours.pause[[start, stop]]
    elsewhere = np.delete(is_same, np.r_[own], axis=0).any(axis=0) & theirs.content
    signs = {
        "worst_blame": blame[own].max(),
        "least_blame": blame[own].min(),
        "blame_beside": beside.max(),
        "our_size": np.log(stop - start),
        "size_gap": np.abs(size - (stop - start)),
        "adds": is_same[own][:, inside].any(axis=(0, 2)),
        "spelling": spelling[own][:, inside].max(axis=2).mean(axis=0),
        "ours_found": meaning[own][:, inside].max(axis=2).mean(axis=0),
        "theirs_found": (meaning[own].max(axis=0)[inside] * shares).sum(axis=1),
        "ends_alike": meaning[start, first] + meaning[stop - 1, end - 1],
        "before_alike": near[start, first],
        "after_alike": near[stop + 1, end + 1],
        "before_same": same[start, first] | (ours.pause[start] & theirs.pause[first]),
        "after_same": same[stop + 1, end + 1] | (ours.pause[stop] & theirs.pause[end]),
        "context_alike": _context(meaning, ours.content, span)[first],
        "splits_ours": int(ours.splits[start]) + ours.splits[stop],
        "splits_theirs": theirs.splits[first].astype(int) + theirs.splits[end],
        "splits_both": (ours.splits[start] & same[start, first]).astype(int)
        + (ours.splits[stop] & same[stop + 1, end + 1]),
        "repeats": elsewhere[inside].any(axis=1),
        "same_shape": ours.figure[start] & (ours.shape[start] == theirs.shape[first]),
        "figures_differ": ours.figure[own].any() != theirs.figure[inside].any(axis=1),
        "names_differ": ours.name[own].any() != theirs.name[inside].any(axis=1),
        "names_pronoun": (ours.sort[start] in ("subject", "owner"))
        & theirs.name[inside].all(axis=1),
        "only_slight": ~theirs.content[inside].any(axis=1),
        "same_first_sort": ours.sort[start] == theirs.sort[first],
        "same_last_sort": ours.sort[stop - 1] == theirs.sort[end - 1],
        "ends_differ": (ours.content[start] != theirs.content[first]).astype(int)
        + (ours.content[stop - 1] != theirs.content[end - 1]),
    }
    return phrases, {name: np.broadcast_to(each, len(size)) * 1.0 for name, each in signs.items()}


def _is_grammatical(ours: _Side, theirs: _Side, span: np.ndarray) -> np.ndarray:
    """Which of the evidence's phrases could stand in that place, going by their two ends."""
    start, stop = span
    first, end = theirs.phrases.T
    own, other = ours.sort[stop - 1], theirs.sort[end - 1]
    # Part of a name gives way only to the same part of another.
    fits = (theirs.in_name[first] <= ours.in_name[start]) | (own in ("subject", "owner"))
    fits &= theirs.in_name[end] <= ours.in_name[stop]
    fits &= (other == own) | ~(np.isin(other, _STRICT_SORTS) | (own in _STRICT_SORTS))
    if own in ("subject", "owner"):
        return np.asarray(fits & np.isin(other, (own, "name", "s", "word")))
    fits &= theirs.content[end - 1] <= ours.content[start:stop].any()
    return np.asarray(fits & ~np.isin(other, ("subject", "owner")))


def _context(meaning: np.ndarray, is_content: np.ndarray, span: np.ndarray) -> np.ndarray:
    """For each token of the evidence, how well the rest of the sentence is found around it."""
    rest = np.delete(meaning, np.r_[slice(*span)], axis=0)[
        np.delete(is_content, np.r_[slice(*span)])
    ]
    if not len(rest):
        return np.zeros(meaning.shape[1])
    reach = 2 * _MOST_WORDS
    padded = np.pad(rest, ((0, 0), (reach, reach)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, axis=1)
    return np.asarray(windows.max(axis=2).mean(axis=0))


@cache
def _weights() -> Mapping[str, float]:
    weights: dict[str, float] = json.loads(resources.read_text(__package__, WEIGHTS_FILE))
    return weights
