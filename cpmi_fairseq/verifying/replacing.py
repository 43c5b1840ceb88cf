"""Which phrase of the evidence belongs in the place of which phrase of a faulty sentence.

Every pair of short phrases is rated by signs that `benchmarks.verified.fit_replacing` weighs.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import NamedTuple

import numpy as np

from cpmi_fairseq.detection.likeness import Likeness
from cpmi_fairseq.detection.verdict import Span
from cpmi_fairseq.detection.wording import Wording
from cpmi_fairseq.verifying.phrases import (
    MOST_WORDS,
    Phrases,
    inside,
    repeating,
    same_facts,
    same_part,
)

WEIGHTS_FILE = "replacing.json"
# The weight under this name rates the chance that no phrase is right.
NO_PHRASE, IS_FACT = "no_phrase", "is_fact"
_MOST_RANKED = 30
# Any other word than a name or a figure must stand where the rest of the sentence is best found.
_NEAR = 0.9
# A phrase must hold a word whose risk is this near the worst word's.
_SUSPECT_FROM, _MOST_SUSPECTS = 0.8, 5


class Replacement(NamedTuple):
    """`text` may be what the source has in the place of `phrase`, with this `chance`.

    It `is_fact` if both are names or both are figures.
    """

    phrase: Span
    text: str
    chance: float
    is_fact: bool = False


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
        best: dict[tuple[Span, str], Replacement] = {}
        for row in np.argsort(-chances, kind="stable")[:_MOST_RANKED]:
            pair = found.pair(row)
            known = best.get(pair, Replacement(*pair, 0.0, bool(found.signs[IS_FACT][row])))
            best[pair] = known._replace(chance=known.chance + float(chances[row]))
        yield from sorted(best.values(), key=lambda each: -each.chance)


def candidates(sentence: str, risks: Sequence[float], likeness: Likeness) -> Candidates | None:
    ours, theirs = Phrases([sentence]), Phrases(likeness.passages)
    if not (ours.tokens and theirs.tokens) or max(risks) == 0:
        return None
    blame = np.array(risks)[ours.words] / max(risks)
    worst = np.argsort(-blame, kind="stable")[:_MOST_SUSPECTS]
    suspects = worst[blame[worst] >= _SUSPECT_FROM]
    held = (ours.spans[:, :1] <= suspects) & (suspects < ours.spans[:, 1:])
    suspected = ours.spans[held.any(axis=1)]
    if not len(suspected):
        return None
    cosines = likeness.cosines[:, ours.words][:, :, theirs.words].astype(float)
    is_same = np.array([[one.key == other.key for other in theirs.tokens] for one in ours.tokens])
    parts = [_rows(ours, theirs, span, blame, cosines, is_same) for span in suspected]
    signs = {name: np.concatenate([part[1][name] for part in parts]) for name in parts[0][1]}
    own = np.repeat(suspected, [len(part[0]) for part in parts], axis=0)
    others = np.concatenate([part[0] for part in parts])
    return Candidates(ours.wording, theirs.wording, own, others, signs) if len(own) else None


def _rows(
    ours: Phrases,
    theirs: Phrases,
    span: np.ndarray,
    blame: np.ndarray,
    cosines: np.ndarray,
    is_same: np.ndarray,
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The evidence's phrases that may replace one of the sentence's, and the signs of each."""
    start, stop = span
    first, end = theirs.spans.T
    # A word that both phrases start or end with is no part of the change, unless words are added.
    shared = is_same[start, first].astype(int) + is_same[stop - 1, end - 1]
    is_added = (stop - start == 1) & (end - first > 1) & (shared > 0)
    is_fact = same_facts(ours, theirs, span)
    spelling, meaning = cosines[0], cosines[-2:].mean(axis=0)
    context = _context(meaning, ours.content, span)
    is_part = same_part(ours, theirs, span, is_same) & (context[first] >= _NEAR * context.max())
    is_usable = ((shared == 0) | is_added) & (is_fact | is_part)
    phrases = theirs.spans[is_usable]
    first, end = phrases.T
    size, own = end - first, slice(start, stop)
    held = inside(phrases)
    shares = (np.arange(MOST_WORDS) < size[:, None]) / size[:, None]
    near, same = np.pad(meaning, 1), np.pad(is_same, 1)
    beside = np.pad(blame, 1)[[start, stop + 1]] * ~ours.pause[[start, stop]]
    signs = {
        "worst_blame": blame[own].max(),
        "least_blame": blame[own].min(),
        "blame_beside": beside.max(),
        "our_size": np.log(stop - start),
        "size_gap": np.abs(size - (stop - start)),
        "adds": is_same[own][:, held].any(axis=(0, 2)),
        "spelling": spelling[own][:, held].max(axis=2).mean(axis=0),
        "ours_found": meaning[own][:, held].max(axis=2).mean(axis=0),
        "theirs_found": (meaning[own].max(axis=0)[held] * shares).sum(axis=1),
        "ends_alike": meaning[start, first] + meaning[stop - 1, end - 1],
        "before_alike": near[start, first],
        "after_alike": near[stop + 1, end + 1],
        "before_same": same[start, first] | (ours.pause[start] & theirs.pause[first]),
        "after_same": same[stop + 1, end + 1] | (ours.pause[stop] & theirs.pause[end]),
        "context_alike": context[first],
        "splits_ours": int(ours.splits[start]) + ours.splits[stop],
        "splits_theirs": theirs.splits[first].astype(int) + theirs.splits[end],
        "splits_both": (ours.splits[start] & same[start, first]).astype(int)
        + (ours.splits[stop] & same[stop + 1, end + 1]),
        "repeats": repeating(theirs, span, is_same)[is_usable],
        IS_FACT: is_fact[is_usable],
        "figures_differ": ours.figure[own].any() != theirs.figure[held].any(axis=1),
        "names_differ": ours.name[own].any() != theirs.name[held].any(axis=1),
        "names_pronoun": (ours.sort[start] in ("subject", "owner")) & theirs.name[held].all(axis=1),
        "only_slight": ~theirs.content[held].any(axis=1),
        "same_first_sort": ours.sort[start] == theirs.sort[first],
        "same_last_sort": ours.sort[stop - 1] == theirs.sort[end - 1],
        "ends_differ": (ours.content[start] != theirs.content[first]).astype(int)
        + (ours.content[stop - 1] != theirs.content[end - 1]),
    }
    return phrases, {name: np.broadcast_to(each, len(size)) * 1.0 for name, each in signs.items()}


def _context(meaning: np.ndarray, is_content: np.ndarray, span: np.ndarray) -> np.ndarray:
    """For each token of the evidence, how well the rest of the sentence is found around it."""
    is_rest = is_content.copy()
    is_rest[slice(*span)] = False
    rest = meaning[is_rest]
    if not len(rest):
        return np.zeros(meaning.shape[1])
    reach = 2 * MOST_WORDS
    padded = np.pad(rest, ((0, 0), (reach, reach)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, axis=1)
    return np.asarray(windows.max(axis=2).mean(axis=0))


@cache
def _weights() -> Mapping[str, float]:
    weights: dict[str, float] = json.loads(resources.read_text(__package__, WEIGHTS_FILE))
    return weights
