"""fairseq's beam step, with the same candidates found in one pass over the scores."""

import torch
from fairseq.search import BeamSearch
from torch import Tensor

_BLOCK = 128


def shortlist(scores: Tensor, count: int) -> Tensor:
    """Columns [rows, about count * _BLOCK] that include each row's `count` best.

    The best lie in the blocks with the highest maxima, or in the remainder after the last block.
    """
    rows, size = scores.shape
    whole = size - size % _BLOCK
    blocks = scores[:, :whole].unflatten(1, (-1, _BLOCK)).amax(dim=2).topk(count).indices
    columns = blocks[:, :, None] * _BLOCK + torch.arange(_BLOCK, device=scores.device)
    remainder = torch.arange(whole, size, device=scores.device).expand(rows, -1)
    return torch.cat([columns.flatten(1), remainder], dim=1)


class ShortlistBeamSearch(BeamSearch):
    def step(
        self, step: int, lprobs: Tensor, scores: Tensor | None, *unused: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        documents, beam, size = lprobs.shape
        if size < 4 * beam * _BLOCK:
            return super().step(step, lprobs, scores)
        columns = shortlist(lprobs.flatten(0, 1), 2 * beam).view(documents, beam, -1)
        best, places, beams = super().step(step, lprobs.gather(2, columns), scores)
        return best, columns.flatten(1).gather(1, beams * columns.size(2) + places), beams
