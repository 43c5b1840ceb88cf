"""Our repair of fairseq's n-gram blocking, against transformers' own implementation."""

import torch
from fairseq.ngram_repeat_block import NGramRepeatBlock
from hypothesis import given
from hypothesis import strategies as st
from transformers import NoRepeatNGramLogitsProcessor

START, PAD, WORDS, ROWS, ROOM = 2, 1, 7, 4, 16


@given(size=st.integers(1, 4), step=st.integers(0, ROOM - 2), seed=st.integers(0, 1000))
def test_the_same_tokens_are_blocked(size, step, seed):
    written = torch.randint(4, WORDS, (ROWS, step), generator=torch.Generator().manual_seed(seed))
    # fairseq's buffer holds the start token, what was written, and padding for the rest.
    buffer = torch.full((ROWS, ROOM), PAD)
    buffer[:, 0], buffer[:, 1 : step + 1] = START, written
    blocker = NGramRepeatBlock(size, use_extension=False)
    ours = blocker(buffer, torch.zeros(ROWS, WORDS), 2, 2, step)
    assert torch.equal(ours, NoRepeatNGramLogitsProcessor(size)(written, torch.zeros(ROWS, WORDS)))
