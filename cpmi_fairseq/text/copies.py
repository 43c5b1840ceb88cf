"""Telling whether a claim is copied, word for word, from whole sentences of a source."""

import itertools
import re
from collections.abc import Iterator, Sequence

from cpmi_fairseq.core.recent import recent
from cpmi_fairseq.text.citations import without_citations
from cpmi_fairseq.text.markup import without_markup
from cpmi_fairseq.text.words import normalize

# A list's items have no full stop, and a quotation's marks may open or close in another sentence.
_IGNORED = re.compile(r"[\s\"']|\.(?!\d)")
# Case tells 80 Mb from 80 MB, and 5 mW from 5 MW.
_UNIT = re.compile(r"(?<=\d)\s?[kKmMGT](?:[bB](?:ps)?|Wh?|Hz|Pa|[gmAJLV])\b")


class Copies:
    """Part of a sentence does not count, since the rest may deny it.

    None stands for a sentence that no claim may copy.
    """

    def __init__(self, sentences: Sequence[str | None]) -> None:
        keys = ["\n" if sentence is None else copy_key(sentence) for sentence in sentences]
        self._text = "".join(keys)
        edges = [0, *itertools.accumulate(map(len, keys))]
        self._starts = {edge: index for index, edge in enumerate(edges[:-1])}
        self._ends = {edge: index for index, edge in reversed(list(enumerate(edges)))}

    def find(self, claim: str) -> range:
        """The indices of the sentences that `claim` copies; empty if there are none."""
        return next(self.find_all(claim), range(0))

    def find_all(self, claim: str) -> Iterator[range]:
        """Each run of sentences that has the words of `claim`, whatever they mean there."""
        key, start = copy_key(claim), -1
        while key and (start := self._text.find(key, start + 1)) >= 0:
            if start in self._starts and start + len(key) in self._ends:
                yield range(self._starts[start], self._ends[start + len(key)])


# Every item of a list asks for the key of its lead-in.
@recent(16)
def copy_key(text: str) -> str:
    """Equal for two texts that differ only in case, spacing, markup or citations."""
    plain = _UNIT.sub(_with_its_case, without_markup(without_citations(text)))
    return _IGNORED.sub("", normalize(plain))


def _with_its_case(unit: re.Match[str]) -> str:
    return re.sub("[A-Z]", r"^\g<0>", unit[0])
