"""Which sentences of a source a claim copies with their meaning, so that it may pass unread."""

from functools import cached_property
from weakref import WeakKeyDictionary

from cpmi_fairseq.detection.source import Source
from cpmi_fairseq.text.contexts import contexts
from cpmi_fairseq.text.copies import copy_key
from cpmi_fairseq.text.standing import Standing, standings


class _Originals:
    """It holds no reference to its source, which could then never be freed."""

    def __init__(self, source: Source) -> None:
        self._copies, self._sentences = source.copies, source.sentences
        self._known: dict[str, dict[Standing, range]] = {}

    @cached_property
    def standings(self) -> list[Standing]:
        return standings(self._sentences, list(contexts(self._sentences)))

    def of(self, sentence: str) -> dict[Standing, range]:
        """The first place where the source has `sentence`, for each standing that it has there."""
        key = copy_key(sentence)
        if key in self._known:
            return self._known[key]
        found: dict[Standing, range] = {}
        for place in self._copies.find_all(sentence):
            first, last = self.standings[place[0]], self.standings[place[-1]]
            found.setdefault(first._replace(denial=last.denial), place)
        if found:
            self._known[key] = found
        return found


_ORIGINALS: WeakKeyDictionary[Source, _Originals] = WeakKeyDictionary()


def copied(source: Source, sentence: str, standing: Standing) -> range:
    """The indices of the sentences that say the same in the same standing; empty if none do."""
    return _originals(source).of(sentence).get(standing, range(0))


def standing_of(source: Source, sentence: int) -> Standing:
    return _originals(source).standings[sentence]


def _originals(source: Source) -> _Originals:
    if source not in _ORIGINALS:
        _ORIGINALS[source] = _Originals(source)
    return _ORIGINALS[source]
