"""How thinking models mark their reasoning, and how it is kept out of a summary."""

from collections.abc import Iterable
from typing import NamedTuple


class Thought(NamedTuple):
    """The marks round a model's reasoning. After `empty`, the model goes on with its answer."""

    opening: str
    closing: str
    empty: str


THOUGHTS = (
    # DeepSeek-R1, QwQ, Qwen 3, Phi-4-reasoning and most others
    Thought("<think>", "</think>", "<think>\n\n</think>\n\n"),
    # EXAONE Deep
    Thought("<thought>", "</thought>", "<thought>\n\n</thought>\n\n"),
    # Magistral
    Thought("[THINK]", "[/THINK]", "[THINK][/THINK]"),
    # Seed-OSS
    Thought("<seed:think>", "</seed:think>", "<seed:think></seed:think>"),
    # Command A
    Thought("<|START_THINKING|>", "<|END_THINKING|>", "<|START_THINKING|><|END_THINKING|>"),
    # Gemma 4
    Thought("<|channel>", "<channel|>", "<|channel>thought\n<channel|>"),
    # gpt-oss, whose every channel but the final one is reasoning
    Thought("<|channel|>", "<|channel|>final<|message|>", "<|channel|>final<|message|>"),
)


def left_open(text: str) -> tuple[str, Thought] | None:
    """The end of `text` from where it opens a thought that it never closes, and that thought."""
    for thought in THOUGHTS:
        _, opening, rest = text.rpartition(thought.opening)
        if opening and thought.closing not in opening + rest:
            return opening + rest, thought
    return None


def without_thoughts(text: str, document: str) -> str:
    """What follows the last closed thought, up to any that is opened after it.

    A mark that the document itself holds may have been copied from it, and counts as text.
    """
    for opening, closing, _ in THOUGHTS:
        if closing not in document:
            text = text.rpartition(closing)[2]
        if opening not in document:
            text = text.partition(opening)[0]
    return text


def marks_among(names: Iterable[str]) -> set[str]:
    """Those of a tokenizer's added tokens with which its model opens or closes a thought."""
    added = {name for name in names if name.strip()}
    own = [thought for thought in THOUGHTS if thought.opening in added]
    return {name for name in added if any(name in each.opening + each.closing for each in own)}
