"""How alike a model found each word of a claim and each word of the passages that it read."""

import itertools
from dataclasses import dataclass
from difflib import SequenceMatcher

import numpy as np

from cpmi_fairseq.text.words import terms


@dataclass(frozen=True, eq=False)
class Likeness:
    """`passages` are plain text, in the source's own case.

    `cosines` is [depths, the claim's words, the passages' words], with words split on whitespace.
    Deep in the model, a wrong word is most like the word that plays its part in the source.
    """

    passages: list[str]
    cosines: np.ndarray


def aligned(passages: list[str], as_read: list[str], cosines: np.ndarray) -> Likeness:
    """`cosines` counts the words of `as_read`, which also holds headings and speakers."""
    found = np.zeros((*cosines.shape[:2], sum(len(each.split()) for each in passages)), np.float16)
    starts, read_starts = (
        itertools.accumulate((len(text.split()) for text in texts), initial=0)
        for texts in (passages, as_read)
    )
    for said, read, start, read_start in zip(passages, as_read, starts, read_starts, strict=False):
        matcher = SequenceMatcher(None, _keys(said), _keys(read), autojunk=False)
        for ours, theirs, size in matcher.get_matching_blocks():
            matched = cosines[..., read_start + theirs :][..., :size]
            found[..., start + ours : start + ours + size] = matched
    return Likeness(passages, found)


def _keys(text: str) -> list[tuple[str, ...]]:
    return [tuple(terms(word)) for word in text.split()]
