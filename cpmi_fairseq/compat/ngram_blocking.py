"""Without its CUDA extension, fairseq looks for repeats in the padding and so blocks nothing."""

import math
from typing import Any

from fairseq.ngram_repeat_block import NGramRepeatBlock
from torch import Tensor


def _block_repeats(
    self: Any, tokens: Tensor, lprobs: Tensor, bsz: int, beam_size: int, step: int
) -> Tensor:
    size = self.no_repeat_ngram_size
    # Without the start token: it is also the end token, which must stay available.
    written = tokens[:, 1 : step + 1]
    if step < size:
        return lprobs
    ngrams = written.unfold(1, size, 1)  # [rows, start, size]
    tail = written[:, None, step - size + 1 :]
    rows, starts = (ngrams[:, :, :-1] == tail).all(dim=2).nonzero(as_tuple=True)
    lprobs[rows, ngrams[rows, starts, -1]] = -math.inf
    return lprobs


def repair() -> None:
    NGramRepeatBlock._no_repeat_ngram = _block_repeats
