"""Whether a document supports a summary, and where. Torch is imported only on loading."""

from pathlib import Path

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.detection.detector import Detector, WordScorer
from cpmi_fairseq.detection.records import Detection, read_detections
from cpmi_fairseq.detection.source import Source
from cpmi_fairseq.detection.verdict import SentenceVerdict, Span, Verdict, Word

__all__ = [
    "Detection",
    "Detector",
    "SentenceVerdict",
    "Source",
    "Span",
    "Verdict",
    "Word",
    "WordScorer",
    "load_detector",
    "read_detections",
]


def load_detector(
    name: str | Path | None = None,
    *,
    precision: str | None = None,
    device: str | None = None,
    threshold: float | None = None,
) -> Detector:
    """`accurate` (the default), `fast`, `xsum`, or the checker that `name` points to.

    That is a file of weights, a Hugging Face token classifier, sequence classifier or
    encoder-decoder, or a checkpoint in the format of Zhou et al. (2021). By default `accurate`
    and `fast` run in int8 on a CPU, and all else in fp32.
    """
    if threshold is not None and not 0 <= threshold <= 1:
        raise CpmiError(f"the threshold must be from 0 to 1, not {threshold}")
    from cpmi_fairseq.detection.loading import load

    found = load(str(name or "accurate"), precision, device)
    return found if threshold is None else Detector(found.scorer, found.description, threshold)
