"""From the name under --detector to a detector, which may also be one of the paper's checkers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from cpmi_fairseq.detection.claims import Claim
from cpmi_fairseq.detection.detector import Detector
from cpmi_fairseq.detection.scorer import LoadedScorer, MetricModelError, Score

if TYPE_CHECKING:
    from cpmi_fairseq.metrics.checkers.judge import Judge


def load_checker(
    name: str | None,
    precision: str | None = None,
    device: str | None = None,
    threshold: float | None = None,
) -> Detector:
    name = name or "accurate"
    try:
        return Detector.load(name, precision=precision, device=device, threshold=threshold)
    except MetricModelError:
        from cpmi_fairseq.detection.loading import is_fairseq_checkpoint

        load = _load_zhou if is_fairseq_checkpoint(name) else _load_judge
    scorer, description, own, english_only = load(name, precision or "fp32", device)
    return Detector(scorer, description, own if threshold is None else threshold, english_only)


@dataclass(frozen=True)
class _JudgeScorer:
    judge: "Judge"

    def score(self, claims: Sequence[Claim], threshold: float) -> list[Score]:
        supports = (self.judge.consistency(claim.source.open_text, claim.text) for claim in claims)
        return [
            Score.throughout(claim, 1 - min(support, default=0.0))
            for claim, support in zip(claims, supports, strict=True)
        ]


def _load_judge(name: str, precision: str, device: str | None) -> LoadedScorer:
    from cpmi_fairseq.metrics.checkers.judge import Judge

    judge = Judge.load(name, precision=precision, device=device)
    return LoadedScorer(_JudgeScorer(judge), f"{name}|precision:{judge.precision}")


def _load_zhou(name: str, precision: str, device: str | None) -> LoadedScorer:
    # Only this checker needs fairseq.
    from cpmi_fairseq.detection.token_classifier import TokenScorer
    from cpmi_fairseq.engine.devices import pick_device
    from cpmi_fairseq.metrics.checkers.zhou import ZhouClassifier, checkpoint_at

    classifier = ZhouClassifier(checkpoint_at(name), precision, pick_device(device, precision))
    description = f"{Path(name).name}|fingerprint:{classifier.fingerprint}|precision:{precision}"
    return LoadedScorer(TokenScorer(classifier), description)
