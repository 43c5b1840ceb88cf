"""A model's own `repetition_penalty`, as transformers applies it."""

from collections.abc import Sequence

import torch
from torch import Tensor


class RepetitionPenalty:
    """Penalises each token that a row has written, or that its document's `contexts` entry holds.

    A context is a causal model's prompt, or an encoder-decoder's start token.
    """

    def __init__(self, penalty: float, contexts: Sequence[Tensor], beam: int) -> None:
        self._penalty = penalty
        distinct = [context.unique() for context in contexts]
        most = max(map(len, distinct))
        # A token that is listed twice is penalised once, so a repeat serves as padding.
        padded = [torch.cat([each, each[:1].expand(most - len(each))]) for each in distinct]
        self._contexts = torch.stack(padded).repeat_interleave(beam, dim=0)

    def costs(self, tokens: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        """The penalised tokens [rows, some], and how much of its entry in `values` each loses."""
        repeats = torch.cat([self._contexts, tokens[:, 1:]], dim=1)
        before = values.gather(1, repeats)
        after = torch.where(before < 0, before * self._penalty, before / self._penalty)
        return repeats, (before - after).nan_to_num_(nan=0.0)

    def reorder(self, order: Tensor) -> None:
        if len(order) < len(self._contexts):
            self._contexts = self._contexts[order]
