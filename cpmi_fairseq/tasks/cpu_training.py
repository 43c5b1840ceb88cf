"""A criterion and an optimizer that make fairseq-train faster on a CPU."""

from collections.abc import Iterable
from typing import Any

import torch
from fairseq.criterions import register_criterion
from fairseq.criterions.label_smoothed_cross_entropy import (
    LabelSmoothedCrossEntropyCriterion,
    LabelSmoothedCrossEntropyCriterionConfig,
)
from fairseq.optim import FairseqOptimizer, register_optimizer
from fairseq.optim.adam import FairseqAdam, FairseqAdamConfig


def cpu_has_bf16() -> bool:
    """Elsewhere bfloat16 is emulated, and slower than float32."""
    return torch.cpu._is_avx512_bf16_supported()


@register_criterion("autocast_cross_entropy", dataclass=LabelSmoothedCrossEntropyCriterionConfig)
class AutocastCrossEntropy(LabelSmoothedCrossEntropyCriterion):
    """Label-smoothed cross entropy, with the model's products in bfloat16 where that is faster.

    fairseq's own --bf16 means a TPU, and its --amp a GPU.
    """

    def forward(self, model: Any, sample: dict[str, Any], reduce: bool = True) -> Any:
        with torch.autocast("cpu", torch.bfloat16, enabled=cpu_has_bf16()):
            return super().forward(model, sample, reduce)


@register_optimizer("fused_adam", dataclass=FairseqAdamConfig)
class FusedAdam(FairseqAdam):
    """fairseq's Adam, which decays weights as AdamW does, in one pass over the parameters."""

    def __init__(self, cfg: FairseqAdamConfig, params: Iterable[torch.nn.Parameter]) -> None:
        FairseqOptimizer.__init__(self, cfg)
        self._optimizer = torch.optim.AdamW(params, fused=True, **self.optimizer_config)
