"""After the search: a risk for each summary, and a safer beam in place of a risky one."""

import dataclasses
import math
from dataclasses import dataclass
from functools import cache
from typing import Any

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
        ranked[0].update(self._fields(min(risks)))

    def rate(self, document: str, summary: str) -> Any:
        """Those three fields, for a summary that is not the search's."""
        return self._fields(round(self.risk(document, summary), _DECIMALS))

    def is_risky(self, reviewed: list[Hypothesis]) -> bool:
        return bool(reviewed) and reviewed[0]["risk"] > self.settings.rerank_above

    def _fields(self, risk: float) -> Any:
        fields = {
            "risk": risk,
            "risk_by": getattr(self.risk, "signature", self.settings.risk_model),
        }
        limit = self.settings.review_above
        return fields | ({"review": risk > limit} if limit < math.inf else {})


def remembered(risk: RiskModel) -> RiskModel:
    """`risk`, rating each pair of a document and a summary once."""
    return dataclasses.replace(risk, rate=cache(risk.rate))
