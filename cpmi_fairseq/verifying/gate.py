"""Which sentences may stand."""

import copy
import dataclasses
from collections.abc import Sequence

from cpmi_fairseq.detection import Detector, SentenceVerdict, Source
from cpmi_fairseq.text.names import unsupported_names

# Among several tries, one may fool the detector by chance, so a mend must stay below this share of
# the limit. A trim only says less. New words make a new claim, and half of those that passed at the
# full limit were wrong.
TRIM_SHARE, REWRITE_SHARE = 0.75, 0.25


class Gate:
    """A sentence passes if its risk is below `max_risk`, by default the detector's threshold."""

    def __init__(self, detector: Detector, max_risk: float | None = None) -> None:
        self.max_risk = detector.threshold if max_risk is None else max_risk
        # At a threshold of 0 it lists every word's risk, which each kind of try then filters.
        self._detector = dataclasses.replace(detector, threshold=0.0)

    @property
    def signature(self) -> str:
        return dataclasses.replace(self._detector, threshold=self.max_risk).signature

    def at(self, max_risk: float) -> "Gate":
        """This gate with another limit. The two share what the detector has rated."""
        other = copy.copy(self)
        other.max_risk = max_risk
        return other

    def source(self, document: str) -> Source:
        return self._detector.source(document)

    def first(self, document: str, sentence: str, earlier: Sequence[str]) -> SentenceVerdict:
        """The verdict on a sentence as it was first written."""
        return self._verdict(document, sentence, earlier, self.max_risk)

    def mended(
        self, document: str, sentence: str, earlier: Sequence[str], share: float
    ) -> SentenceVerdict:
        """The stricter verdict on a later try, which also may hold no new name or number."""
        limit, new = share * self.max_risk, unsupported_names(document, sentence)
        return self._verdict(document, sentence, earlier, limit, new)

    def _verdict(
        self,
        document: str,
        sentence: str,
        earlier: Sequence[str],
        limit: float,
        new_names: Sequence[str] = (),
    ) -> SentenceVerdict:
        found = self._detector.check_sentence(document, sentence, earlier)
        faulty = [
            word
            for word in found.unsupported
            # A copy of the source has no risk at all, and passes at any limit.
            if (word.risk >= limit and word.risk > 0) or any(n in word.text for n in new_names)
        ]
        return dataclasses.replace(found, supported=not faulty, unsupported=faulty)
