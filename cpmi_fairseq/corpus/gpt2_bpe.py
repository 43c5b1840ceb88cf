"""GPT-2's byte-level BPE. As in fairseq, a symbol is the token's GPT-2 id."""

from collections.abc import Sequence
from pathlib import Path

from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from cpmi_fairseq.core.errors import CpmiError, first_line


class Gpt2Tokenizer:
    def __init__(self, folder: Path) -> None:
        try:
            bpe = models.BPE.from_file(str(folder / "encoder.json"), str(folder / "vocab.bpe"))
        except Exception as error:  # The library raises nothing narrower.
            raise CpmiError(
                f"{folder}: bad encoder.json or vocab.bpe ({first_line(error)})"
            ) from None
        self._bpe = Tokenizer(bpe)
        self._bpe.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        self._bpe.decoder = decoders.ByteLevel()

    def encode(self, text: str) -> list[str]:
        return [str(token) for token in self._bpe.encode(" ".join(text.split())).ids]

    def decode(self, symbols: Sequence[str]) -> str:
        return self._bpe.decode([int(symbol) for symbol in symbols if symbol.isdigit()]).strip()

    def surfaces(self, symbols: Sequence[str]) -> list[str]:
        """Each symbol's own text, with its leading space."""
        return self._bpe.decode_batch([[int(each)] if each.isdigit() else [] for each in symbols])

    def spell(self, symbol: str) -> str:
        return (self._bpe.id_to_token(int(symbol)) if symbol.isdigit() else None) or symbol
