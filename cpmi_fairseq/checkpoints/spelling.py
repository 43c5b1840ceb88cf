"""The vocabulary of a fairseq model: its dictionary, and the tokenizer that goes with it."""

import html
from typing import Any

from cpmi_fairseq.checkpoints.symbols import MARKERS, is_filler
from cpmi_fairseq.checkpoints.vocabulary import Vocabulary
from cpmi_fairseq.corpus.byte_symbols import bytes_of
from cpmi_fairseq.corpus.gpt2_bpe import Gpt2Tokenizer
from cpmi_fairseq.corpus.tokenizer import Tokenizer

_CONTINUES, _STARTS = "@@", "▁"


class DictionaryVocabulary(Vocabulary):
    """Without a tokenizer, symbols are taken for words, `@@` pieces or SentencePiece's."""

    def __init__(self, dictionary: Any, tokenizer: Tokenizer | None) -> None:
        self.dictionary = dictionary
        self.tokenizer = tokenizer
        self.size = len(dictionary)
        self.stops = (dictionary.eos(),)
        self.unknown = dictionary.unk()
        self.banned = [token for token, each in enumerate(dictionary.symbols) if is_filler(each)]

    def encode(self, text: str) -> list[int]:
        symbols = self.tokenizer.encode(text) if self.tokenizer else text.split()
        return [self.dictionary.index(symbol) for symbol in symbols]

    def decode(self, tokens: list[int]) -> str:
        if self.tokenizer is None:
            return "".join(self.surfaces[token] for token in tokens)
        markers = self.dictionary.bos(), self.dictionary.eos()
        return self.tokenizer.decode([self.dictionary[t] for t in tokens if t not in markers])

    def spell(self, token: int) -> str:
        symbol = self.dictionary[token]
        return self.tokenizer.spell(symbol) if self.tokenizer else symbol

    def token_bytes(self) -> list[bytes]:
        symbols = self.dictionary.symbols
        if isinstance(self.tokenizer, Gpt2Tokenizer):
            spelt = [bytes_of(self.tokenizer.spell(symbol)) for symbol in symbols]
        elif sum(symbol.startswith(_STARTS) for symbol in symbols) > len(symbols) // 10:
            spelt = [symbol.replace(_STARTS, " ").encode() for symbol in symbols]
        else:
            words = (html.unescape(f"{symbol} ") for symbol in symbols)
            spelt = [word.removesuffix(f"{_CONTINUES} ").encode() for word in words]
        return [
            b" " if symbol in MARKERS or is_filler(symbol) else surface
            for symbol, surface in zip(symbols, spelt, strict=True)
        ]
