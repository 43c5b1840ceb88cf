"""From a detector's name to its scorer."""

from functools import partial
from pathlib import Path

import torch

from cpmi_fairseq.checkpoints.hub_files import commit_of
from cpmi_fairseq.core.settings import WEIGHTS_SUFFIXES
from cpmi_fairseq.detection.entailment_model import EntailmentModel
from cpmi_fairseq.detection.rater import Rater
from cpmi_fairseq.detection.reading import Reader
from cpmi_fairseq.detection.scorer import LoadedScorer, MetricModelError
from cpmi_fairseq.detection.tier_scorer import TierScorer
from cpmi_fairseq.detection.weights import TIERS, Weights
from cpmi_fairseq.engine.devices import pick_device
from cpmi_fairseq.engine.linear import without_int8


def load_scorer(name: str, precision: str | None, device: str | None) -> LoadedScorer:
    path, where = TIERS.get(name, Path(name)), pick_device(device, precision or "fp32")
    if path.suffix in WEIGHTS_SUFFIXES:
        has_int8 = where.type == "cpu" and torch.backends.mkldnn.is_available()
        # Rounding moves the smaller model's risks past the margin in which they are read again.
        rounds_well = has_int8 and path != TIERS["fast"]
        return _load_tier(path, precision or ("int8" if rounds_well else "fp32"), where)
    return _load_hub_model(name, precision or "fp32", where)


def is_fairseq_checkpoint(name: str) -> bool:
    path = Path(name)
    return path.is_file() or (any(path.glob("*.pt")) and not (path / "config.json").is_file())


def _load_tier(path: Path, precision: str, device: torch.device) -> LoadedScorer:
    weights, english_only = Weights.read(path), path in TIERS.values()
    commit = commit_of(weights.model, weights.revision)
    entailment = EntailmentModel(weights.model, commit, device)

    def rater(precision: str) -> Rater:
        return Rater(Reader(entailment, weights.layers, precision), weights)

    scorer = TierScorer(rater(precision), None if precision == "fp32" else partial(rater, "fp32"))
    model = f"{weights.model}@{commit}" if commit else weights.model
    description = f"{path.stem}|model:{model}|weights:{weights.digest}|precision:{precision}"
    return LoadedScorer(scorer, description, weights.threshold, english_only)


def _load_hub_model(name: str, precision: str, device: torch.device) -> LoadedScorer:
    # These import transformers, which takes longer than all that a tier needs.
    from cpmi_fairseq.checkpoints import hub
    from cpmi_fairseq.detection.token_classifier import HuggingFaceClassifier, TokenScorer
    from cpmi_fairseq.detection.yes_no import YesNoScorer

    config = None if is_fairseq_checkpoint(name) else hub.load_config(name)
    if config is None or "".join(config.architectures or ()).endswith("ForSequenceClassification"):
        raise MetricModelError(
            f"{name}: a sequence classifier or a fairseq checkpoint measures summaries, and is no "
            "detector; give it to `cpmi evaluate` or `cpmi detect` with --detector"
        )
    precision = without_int8(precision) if "deberta" in config.model_type else precision
    if config.is_encoder_decoder:
        asked = YesNoScorer(name, precision, device)
        return LoadedScorer(asked, f"{name}|input:{asked.input_format}|precision:{precision}")
    classifier = HuggingFaceClassifier(name, precision, device)
    mark = "|input:lettucedetect" if classifier.is_lettucedetect else ""
    return LoadedScorer(TokenScorer(classifier), f"{name}{mark}|precision:{precision}")
