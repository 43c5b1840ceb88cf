"""What a model writes before its answer without being made to, found by asking the model."""

from collections.abc import Callable, Sequence

from torch import Tensor

from cpmi_fairseq.checkpoints.thoughts import THOUGHTS, Thought

# From a model's input and the tokens that it has written to the logits [vocabulary] of the next.
NextLogits = Callable[[list[int], list[int]], Tensor]

# Label smoothing keeps even a token that always comes first near 0.9.
_ALL_BUT_CERTAIN = 0.8
_LONGEST_OPENING = 16


def certain_first_token(next_logits: NextLogits, sources: Sequence[list[int]]) -> int | None:
    """The token with which the model is all but certain to start, whichever source it reads."""
    best = [next_logits(source, []).softmax(dim=0).max(dim=0) for source in sources]
    tokens = {int(each.indices) if each.values > _ALL_BUT_CERTAIN else None for each in best}
    return tokens.pop() if len(tokens) == 1 else None


def own_thought(
    next_logits: NextLogits, source: list[int], decode: Callable[[list[int]], str]
) -> Thought | None:
    """The kind of thought that the model opens after `source`. Most answer in one step."""
    written: list[int] = []
    possible = list(THOUGHTS)
    while possible and len(written) < _LONGEST_OPENING:
        written.append(int(next_logits(source, written).argmax()))
        text = decode(written).lstrip()
        for thought in possible:
            if text.startswith(thought.opening):
                return thought
        possible = [thought for thought in possible if thought.opening.startswith(text)]
    return None
