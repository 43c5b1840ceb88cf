"""From a detector's name to the detector."""

from pathlib import Path

import torch

from cpmi_fairseq.checkpoints import hub
from cpmi_fairseq.core.files import read_text
from cpmi_fairseq.core.formats import parse_json
from cpmi_fairseq.detection import logistic
from cpmi_fairseq.detection.detector import ClaimScorer, Detector, WordScorer
from cpmi_fairseq.detection.features import SignalReader
from cpmi_fairseq.detection.probe import PROBE_FORMAT, TIERS, Probe
from cpmi_fairseq.detection.probe_scorer import ProbeScorer
from cpmi_fairseq.detection.reading import Reader
from cpmi_fairseq.detection.sentence_checkers import JudgeScorer, YesNoScorer
from cpmi_fairseq.detection.token_classifier import HuggingFaceClassifier, TokenScorer
from cpmi_fairseq.engine.devices import pick_device
from cpmi_fairseq.engine.linear import without_int8

_SHIPPED = TIERS | {"xsum": logistic.DEFAULT_COEFFICIENTS}
_CLASSIFIER_THRESHOLD = 0.5


def load(name: str, precision: str | None, device: str | None) -> Detector:
    path = _SHIPPED.get(name, Path(name))
    where = pick_device(device, precision or "fp32")
    if path.suffix != ".json":
        is_fairseq = path.is_file() or (
            any(path.glob("*.pt")) and not (path / "config.json").is_file()
        )
        return (_load_zhou if is_fairseq else _load_hub_model)(name, precision or "fp32", where)
    stored = parse_json(read_text(path), path)
    if isinstance(stored, dict) and stored.get("format") == PROBE_FORMAT.name:
        has_int8 = where.type == "cpu" and torch.backends.mkldnn.is_available()
        return _load_probe(path, precision or ("int8" if has_int8 else "fp32"), where)
    return _load_logistic(path, without_int8(precision or "fp32"), where)


def _load_probe(path: Path, precision: str, device: torch.device) -> Detector:
    probe = Probe.read(path)
    scorer = ProbeScorer(Reader(probe.model, probe.layers, precision, device), probe)
    name = f"{path.stem}|model:{probe.model}|weights:{probe.digest}"
    return _detector(scorer, name, precision, probe.threshold)


def _load_logistic(path: Path, precision: str, device: torch.device) -> Detector:
    fitted = logistic.Coefficients.read(path)
    scorer = logistic.LogisticScorer(SignalReader(fitted.model, precision, device), fitted)
    name = f"{fitted.model}|coefficients:{fitted.digest}"
    return _detector(scorer, name, precision, fitted.threshold)


def _load_hub_model(name: str, precision: str, device: torch.device) -> Detector:
    config = hub.load_config(name)
    architecture = "".join(config.architectures or ())
    precision = without_int8(precision) if "deberta" in config.model_type else precision
    if architecture.endswith("ForSequenceClassification"):
        return _detector(JudgeScorer(name, precision, device), name, precision)
    if config.is_encoder_decoder:
        asked = YesNoScorer(name, precision, device)
        return _detector(asked, f"{name}|input:{asked.input_format}", precision)
    classifier = HuggingFaceClassifier(name, precision, device)
    mark = "|input:lettucedetect" if classifier.is_lettucedetect else ""
    return _detector(TokenScorer(classifier), name + mark, precision)


def _load_zhou(name: str, precision: str, device: torch.device) -> Detector:
    # Only this checker is a fairseq model.
    from cpmi_fairseq.detection.zhou import ZhouClassifier, checkpoint_at

    classifier = ZhouClassifier(checkpoint_at(name), precision, device)
    described = f"{Path(name).name}|fingerprint:{classifier.fingerprint}"
    return _detector(TokenScorer(classifier), described, precision)


def _detector(
    scorer: ClaimScorer | WordScorer,
    name: str,
    precision: str,
    threshold: float = _CLASSIFIER_THRESHOLD,
) -> Detector:
    return Detector(scorer, f"detector:{name}|precision:{precision}", threshold)
