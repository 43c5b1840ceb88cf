"""A fairseq dictionary whose symbols are GPT-2 ids, with the BPE files that go with it."""

import json
from dataclasses import dataclass
from pathlib import Path

from tokenizers.pre_tokenizers import ByteLevel

from cpmi_fairseq.checkpoints.card import DICTIONARY_FILE
from cpmi_fairseq.checkpoints.symbols import MARKERS, is_filler
from cpmi_fairseq.core.files import read_text
from cpmi_fairseq.core.formats import parse_json

END_OF_TEXT = "<|endoftext|>"


@dataclass(frozen=True)
class BpeDictionary:
    symbols: list[str]
    gpt2_ids: dict[str, int]
    merges: list[tuple[str, str]]

    @classmethod
    def from_tokens(cls, tokens: list[str], merges: list[tuple[str, str]]) -> "BpeDictionary":
        """From token strings in dictionary order, the four markers first."""
        text_tokens = dict.fromkeys(t for t in tokens[len(MARKERS) :] if not is_filler(t))
        # GPT-2 numbers the bytes, then each merge's result, then the rest.
        order = [*sorted(ByteLevel.alphabet()), *(a + b for a, b in merges), *text_tokens]
        ids = {token: number for number, token in enumerate(dict.fromkeys(order))}
        symbols = [str(ids[token]) if token in text_tokens else token for token in tokens]
        return cls(symbols, ids, merges)

    @classmethod
    def read(cls, symbols: list[str], bpe_folder: Path) -> "BpeDictionary":
        encoder = bpe_folder / "encoder.json"
        pairs = [line.split() for line in read_text(bpe_folder / "vocab.bpe").splitlines()[1:]]
        merges = [(pair[0], pair[1]) for pair in pairs if pair]
        return cls(symbols, parse_json(read_text(encoder), encoder), merges)

    @property
    def tokens(self) -> list[str]:
        """Each symbol's token string; markers and fillers stand for themselves."""
        token_of = {str(number): token for token, number in self.gpt2_ids.items()}
        return [token_of.get(symbol, symbol) for symbol in self.symbols]

    def write(self, folder: Path) -> None:
        entries = "".join(f"{symbol} 1\n" for symbol in self.symbols[len(MARKERS) :])
        (folder / DICTIONARY_FILE).write_text(entries, encoding="utf-8")
        (folder / "encoder.json").write_text(json.dumps(self.gpt2_ids), encoding="utf-8")
        merges = "".join(f"{left} {right}\n" for left, right in self.merges)
        (folder / "vocab.bpe").write_text(f"#version: 0.2\n{merges}", encoding="utf-8")
