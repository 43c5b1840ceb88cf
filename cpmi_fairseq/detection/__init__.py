"""Which words of a summary its document does not support. Torch is imported only on loading."""

from pathlib import Path

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.detection.detector import Detector, WordScorer
from cpmi_fairseq.detection.records import Detection, read_detections

__all__ = ["Detection", "Detector", "load_detector", "read_detections"]

_CLASSIFIER_THRESHOLD = 0.5


def load_detector(
    name: str | Path | None = None,
    *,
    precision: str = "fp32",
    device: str | None = None,
    threshold: float | None = None,
) -> Detector:
    """The default detector, or the one that `name` points to.

    That is a file of coefficients, a Hugging Face token classifier, or a checkpoint in the
    format of Zhou et al. (2021).
    """
    if threshold is not None and not 0 <= threshold <= 1:
        raise CpmiError(f"the threshold must be from 0 to 1, not {threshold}")
    if name is None or Path(name).suffix == ".json":
        scorer, description, own_threshold = _load_logistic(name, precision, device)
    else:
        scorer, description = _load_classifier(str(name), precision, device)
        own_threshold = _CLASSIFIER_THRESHOLD
    return Detector(
        scorer,
        f"detector:{description}|precision:{precision}",
        own_threshold if threshold is None else threshold,
    )


def _load_logistic(
    path: str | Path | None, precision: str, device: str | None
) -> tuple[WordScorer, str, float]:
    from cpmi_fairseq.detection import features, logistic
    from cpmi_fairseq.engine.devices import pick_device

    coefficients = logistic.Coefficients.read(Path(path or logistic.DEFAULT_COEFFICIENTS))
    reader = features.SignalReader(coefficients.model, precision, pick_device(device, precision))
    description = f"{coefficients.model}|coefficients:{coefficients.digest}"
    return logistic.LogisticScorer(reader, coefficients), description, coefficients.threshold


def _load_classifier(name: str, precision: str, device: str | None) -> tuple[WordScorer, str]:
    from cpmi_fairseq.checkpoints.locate import find_checkpoint
    from cpmi_fairseq.detection.token_classifier import HuggingFaceClassifier, TokenScorer
    from cpmi_fairseq.detection.zhou import ZhouClassifier
    from cpmi_fairseq.engine.devices import pick_device

    where = pick_device(device, precision)
    released = Path(name, "checkpoint.pt")
    checkpoint = find_checkpoint(str(released) if released.is_file() else name)
    if checkpoint is None:
        return TokenScorer(HuggingFaceClassifier(name, precision, where)), name
    classifier = ZhouClassifier(checkpoint.path, precision, where)
    return TokenScorer(classifier), f"{Path(name).name}|fingerprint:{classifier.fingerprint}"
