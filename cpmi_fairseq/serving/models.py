"""The models that a server loads once, at its start."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from cpmi_fairseq.api.repairer import Repairer
from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.detection.detector import Detector

if TYPE_CHECKING:
    from cpmi_fairseq.api.summarizer import Summarizer


@dataclass(frozen=True)
class Models:
    detector: Detector
    summarizer: "Summarizer | None" = None
    repair_options: dict[str, Any] = field(default_factory=dict)

    def repair(self, documents: Iterable[Document]) -> Iterator[Record]:
        # One for each batch, since a Repairer's search holds the last source that it read.
        return Repairer(self.detector, self.summarizer, **self.repair_options).stream(documents)


def warm_up(detector: Detector) -> None:
    """Loads what a detector otherwise loads when a request first needs it."""
    pair = "The council met on Monday.", "The council met."
    # A risk at the threshold is a close call, for which a second, exact model is loaded.
    detector.check(*pair, threshold=detector.check(*pair).risk)
