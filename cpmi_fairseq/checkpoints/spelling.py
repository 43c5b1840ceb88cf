"""The text that a dictionary's tokens stand for."""

import html
from collections.abc import Iterable
from functools import cached_property

from fairseq.data import Dictionary

from cpmi_fairseq.checkpoints.dictionaries import MARKERS, is_filler
from cpmi_fairseq.corpus.gpt2_bpe import Gpt2Tokenizer
from cpmi_fairseq.corpus.tokenizer import Tokenizer

_CONTINUES, _STARTS = "@@", "▁"


class Spelling:
    """Without a tokenizer, symbols are taken for words, `@@` pieces or SentencePiece's."""

    def __init__(self, dictionary: Dictionary, tokenizer: Tokenizer | None) -> None:
        self.dictionary = dictionary
        self._tokenizer = tokenizer

    @cached_property
    def surfaces(self) -> list[str]:
        """Each token's characters and spaces, so that joining them gives the text."""
        symbols = self.dictionary.symbols
        if isinstance(self._tokenizer, Gpt2Tokenizer):
            spelt = self._tokenizer.surfaces(symbols)
        elif sum(symbol.startswith(_STARTS) for symbol in symbols) > len(symbols) // 10:
            spelt = [symbol.replace(_STARTS, " ") for symbol in symbols]
        else:
            spelt = [html.unescape(f"{each} ").removesuffix(f"{_CONTINUES} ") for each in symbols]
        return [
            " " if symbol in MARKERS or is_filler(symbol) else surface
            for symbol, surface in zip(symbols, spelt, strict=True)
        ]

    def text(self, tokens: Iterable[int]) -> str:
        if self._tokenizer is None:
            return "".join(self.surfaces[token] for token in tokens).strip()
        markers = self.dictionary.bos(), self.dictionary.eos()
        return self._tokenizer.decode([self.dictionary[t] for t in tokens if t not in markers])
