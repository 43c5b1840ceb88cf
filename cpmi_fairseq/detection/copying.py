"""Which sentences of a source a claim copies with their meaning, so that it may pass unread."""

from weakref import WeakKeyDictionary

from cpmi_fairseq.detection.source import Source
from cpmi_fairseq.text.contexts import contexts
from cpmi_fairseq.text.copies import copy_key
from cpmi_fairseq.text.standing import Standing, standings


class _Originals:
    """It holds no reference to its source, which could then never be freed."""

    def __init__(self, source: Source) -> None:
        self._copies, self._sentences = source.copies, source.sentences
        self._standings: list[Standing] = []
        self._known: dict[str, dict[Standing, range]] = {}

    def of(self, sentence: str) -> dict[Standing, range]:
        """The first place where the source has `sentence`, for each standing that it has there."""
        key = copy_key(sentence)
        if key in self._known:
            return self._known[key]
        found: dict[Standing, range] = {}
        for place in self._copies.find_all(sentence):
            if not self._standings:
                self._standings = standings(self._sentences, list(contexts(self._sentences)))
            first, last = self._standings[place[0]], self._standings[place[-1]]
            found.setdefault(first._replace(denial=last.denial), place)
        if found:
            self._known[key] = found
        return found


_ORIGINALS: WeakKeyDictionary[Source, _Originals] = WeakKeyDictionary()


def copied(source: Source, sentence: str, standing: Standing) -> range:
    """The indices of the sentences that say the same in the same standing; empty if none do."""
    if source not in _ORIGINALS:
        _ORIGINALS[source] = _Originals(source)
    return _ORIGINALS[source].of(sentence).get(standing, range(0))
