"""After the search: a risk for each summary, and a safer beam in place of a risky one."""

import dataclasses
import math
from dataclasses import dataclass
from functools import cache

from cpmi_fairseq.checkpoints.vocabulary import Vocabulary
from cpmi_fairseq.core.settings import Settings
from cpmi_fairseq.decoding.samples import Hypothesis
from cpmi_fairseq.detection.risk import Risk, RiskModel

_DECIMALS = 4


@dataclass(frozen=True)
class Reviewer:
    risk: Risk
    spelling: Vocabulary
    settings: Settings

    def __call__(self, document: str, ranked: list[Hypothesis]) -> None:
        """Put first the best beam that is not risky, or else the least risky of those tried.

        It gets "risk", "risk_by" and, if a threshold is set, "review".
        """
        risks = []
        for hypothesis in ranked[: 1 + self.settings.rerank]:
            summary = self.spelling.text(hypothesis["tokens"].tolist())
            risks.append(round(self.risk(document, summary), _DECIMALS))
            if risks[-1] <= self.settings.rerank_above:
                break
        ranked.insert(0, ranked.pop(risks.index(min(risks))))
        ranked[0]["risk"] = min(risks)
        ranked[0]["risk_by"] = getattr(self.risk, "signature", self.settings.risk_model)
        if self.settings.review_above < math.inf:
            ranked[0]["review"] = min(risks) > self.settings.review_above

    def is_risky(self, reviewed: list[Hypothesis]) -> bool:
        return bool(reviewed) and reviewed[0]["risk"] > self.settings.rerank_above


def remembered(risk: RiskModel) -> RiskModel:
    """`risk`, rating each pair of a document and a summary once."""
    return dataclasses.replace(risk, rate=cache(risk.rate))
