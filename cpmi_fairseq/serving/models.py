"""The models that a server loads once, at its start."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from cpmi_fairseq.api.repairer import Repairer
from cpmi_fairseq.detection.detector import Detector

if TYPE_CHECKING:
    from cpmi_fairseq.api.summarizer import Summarizer


@dataclass(frozen=True)
class Models:
    detector: Detector
    repairer: Repairer
    summarizer: "Summarizer | None" = None


def warm_up(detector: Detector) -> None:
    """Loads what a detector otherwise loads when a request first needs it."""
    pair = "The council met on Monday.", "The council met."
    # A risk at the threshold is a close call, for which a second, exact model is loaded.
    detector.check(*pair, threshold=detector.check(*pair).risk)
