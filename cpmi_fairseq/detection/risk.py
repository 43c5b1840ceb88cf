"""How likely a summary is to say what its document does not, from 0 to 1."""

from collections.abc import Callable
from dataclasses import dataclass

import torch

from cpmi_fairseq import detection
from cpmi_fairseq.text.words import content_stems

# (document, summary) -> risk
Risk = Callable[[str, str], float]

# The model behind the default detector.
ENTAILMENT_MODEL = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
DETECTORS = {
    "entailment": "accurate",
    "detector": "accurate",
    "accurate": "accurate",
    "fast": "fast",
}


@dataclass(frozen=True)
class RiskModel:
    """A `Risk` whose `signature` names what produces it. `detector` is that, if it is one."""

    rate: Risk
    signature: str
    detector: detection.Detector | None = None

    def __call__(self, document: str, summary: str) -> float:
        return self.rate(document, summary)


def load_risk(name: str, precision: str | None, device: torch.device) -> RiskModel:
    """`lookup`, `judge`, a detector (`entailment`, `fast`, a file of weights), or a classifier.

    The model runs in `precision`; None leaves the choice to it.
    """
    if name == "lookup":
        return RiskModel(_share_of_new_words, "lookup")
    if name in DETECTORS or name.endswith(".json"):
        detector = detection.load_detector(
            DETECTORS.get(name, name), precision=precision, device=str(device)
        )
        return RiskModel(lambda *pair: detector.check(*pair).risk, detector.signature, detector)
    return _judge(name, precision or "fp32", device)


def _share_of_new_words(document: str, summary: str) -> float:
    """No verdict: a paraphrase scores high, and a denial in the source's own words scores 0."""
    stems = content_stems(summary)
    return len(stems - content_stems(document)) / max(len(stems), 1)


def _judge(name: str, precision: str, device: torch.device) -> RiskModel:
    from cpmi_fairseq.detection.judge import DEFAULT_JUDGE, Judge

    name = DEFAULT_JUDGE if name == "judge" else name
    judge = Judge.load(name, precision=precision, device=str(device), accepts_copies=True)
    return RiskModel(lambda *pair: 1 - min(judge.consistency(*pair), default=0.0), judge.signature)
