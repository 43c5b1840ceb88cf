"""A prior gives log q for a prefix, without the source."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from cpmi_fairseq.engine.stepper import Decoding, Stepper


class LanguageModelPrior:
    """`absent` tokens stay out of the softmax and get log q = 0, which is no bonus.

    With `skips_bos`, the summarizer's forced <s> is neither predicted nor seen.
    """

    def __init__(self, stepper: Stepper, absent: Sequence[int] = (), skips_bos: bool = False):
        self.stepper = stepper
        self.skips_bos = skips_bos
        self._absent = torch.tensor(absent, dtype=torch.long, device=stepper.device)

    def start(self, sources: Sequence[Tensor], beam: int) -> Decoding:
        return self.stepper.start(sources, beam)

    def step(self, decoding: Decoding, tokens: Tensor, rows: Tensor, vocabulary: int) -> Tensor:
        if self.skips_bos and tokens.size(1) == 1:
            return torch.zeros(len(rows), vocabulary, device=tokens.device)
        return self._normalize(decoding.step(self._context(tokens), rows))

    def teacher_force(self, source: Tensor, prefix: Tensor) -> Tensor:
        """log q after each token of `prefix`, less the row that would predict a forced <s>."""
        return self._normalize(self.stepper.teacher_force(source, self._context(prefix)))

    def _context(self, tokens: Tensor) -> Tensor:
        return torch.cat([tokens[..., :1], tokens[..., 2:]], dim=-1) if self.skips_bos else tokens

    def _normalize(self, logits: Tensor) -> Tensor:
        logits.index_fill_(1, self._absent, -math.inf)
        return torch.log_softmax(logits, dim=1, out=logits).index_fill_(1, self._absent, 0.0)
