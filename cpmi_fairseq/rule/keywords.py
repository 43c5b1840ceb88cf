"""A source's keywords, as a prompt for the prior."""

from collections import Counter
from collections.abc import Iterator

from torch import Tensor

from cpmi_fairseq.checkpoints.spelling import Spelling
from cpmi_fairseq.text.words import FUNCTION_WORDS

_SHORTEST_KEYWORD = 4


def keywords(source: Tensor, spelling: Spelling, most_tokens: int) -> list[int]:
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


def lm_prompt(source: Tensor, reads: Spelling, writes: Spelling, size: int) -> Tensor:
    """Keywords and a line break, padded in front with </s> to exactly `size` + 1 tokens."""
    dictionary = writes.dictionary
    tokens = [dictionary.index(reads.dictionary[token]) for token in keywords(source, reads, size)]
    breaks = (writes.surfaces.index(text) for text in ("\n", ". ") if text in writes.surfaces)
    padding = [dictionary.eos()] * (size - len(tokens))
    return source.new_tensor([*padding, *tokens, next(breaks, dictionary.eos())])


def _words(tokens: list[int], surfaces: list[str]) -> Iterator[list[int]]:
    word: list[int] = []
    for token in tokens:
        if word and not (surfaces[word[-1]][-1:].isalnum() and surfaces[token][:1].isalnum()):
            yield word
            word = []
        word.append(token)
    yield word
