"""What every tokenizer offers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol


class Tokenizer(Protocol):
    """Text to the symbols of a fairseq dictionary, and back."""

    def encode(self, text: str) -> list[str]:
        """Symbols without whitespace. `</s>` or `<pad>` in the text never becomes a marker."""

    def decode(self, symbols: Sequence[str]) -> str: ...

    def spell(self, symbol: str) -> str:
        """The symbol as records show it."""


def load_tokenizer(kind: str, folder: Path) -> Tokenizer:
    # Imported on demand: sacremoses alone takes a second.
    if kind == "gpt2":
        from cpmi_fairseq.corpus.gpt2_bpe import Gpt2Tokenizer

        return Gpt2Tokenizer(folder)
    from cpmi_fairseq.corpus.moses_bpe import MosesBpeTokenizer

    return MosesBpeTokenizer(folder)
