"""A source's keywords, as a prompt for the prior."""

from collections import Counter
from collections.abc import Iterator

from torch import Tensor

from cpmi_fairseq.checkpoints.vocabulary import Vocabulary
from cpmi_fairseq.text.words import FUNCTION_WORDS

_SHORTEST_KEYWORD = 4


def keywords(source: Tensor, spelling: Vocabulary, most_tokens: int) -> list[int]:
    """Tokens of the commonest content words, the earliest first among equals."""
    if not most_tokens:
        return []
    counts: Counter[str] = Counter()
    tokens_of: dict[str, list[int]] = {}
    for tokens in _words(source.tolist(), spelling.surfaces):
        word = "".join(spelling.surfaces[token] for token in tokens).strip().lower()
        if word.isalpha() and len(word) >= _SHORTEST_KEYWORD and word not in FUNCTION_WORDS:
            counts[word] += 1
            tokens_of[word] = tokens
    chosen: list[int] = []
    for word, _ in counts.most_common():
        if len(chosen) + len(tokens_of[word]) <= most_tokens:
            chosen += tokens_of[word]
    return chosen


def lm_prompt(source: Tensor, reads: Vocabulary, writes: Vocabulary, size: int) -> Tensor:
    """Keywords and a line break, padded in front with </s> to exactly `size` + 1 tokens.

    `reads` is the source's vocabulary, and `writes` the summary's.
    """
    tokens, end = keywords(source, reads, size), writes.stops[0]
    if reads is not writes:
        tokens = [
            writes.token_of.get(reads.spell(token), writes.unknown or end) for token in tokens
        ]
    breaks = (writes.surfaces.index(text) for text in ("\n", ". ") if text in writes.surfaces)
    return source.new_tensor([*[end] * (size - len(tokens)), *tokens, next(breaks, end)])


def _words(tokens: list[int], surfaces: list[str]) -> Iterator[list[int]]:
    word: list[int] = []
    for token in tokens:
        if word and not (surfaces[word[-1]][-1:].isalnum() and surfaces[token][:1].isalnum()):
            yield word
            word = []
        word.append(token)
    yield word
