"""Opening the DeBERTa-v3 model that a tier reads with, without importing transformers."""

import json
from collections.abc import Callable
from typing import NamedTuple

import safetensors.torch
import torch
from tokenizers import Tokenizer

from cpmi_fairseq.checkpoints.hub_files import explained, file_of
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.memory import release_pages
from cpmi_fairseq.detection.deberta import Checkpoint, Deberta, is_deberta_v3

_LABELS = ("entailment", "neutral", "contradiction")


class Ranks(NamedTuple):
    """Cased SentencePiece tokens, whose ids rise with rarity."""

    id_of: Callable[[str], int | None]
    size: int

    def rank(self, word: str) -> int:
        """The id of the token that spells the whole word, or `size` if there is none."""
        return self.id_of(f"▁{word}") or self.size


class EntailmentModel:
    """`labels` holds the places of entailment, neutral and contradiction among its logits.

    `markers` holds the tokens that start a sequence, end a part of it, and stand for the unknown.
    """

    def __init__(self, name: str, revision: str | None, device: torch.device) -> None:
        self.name = name
        with explained(name):
            config = json.loads(file_of(name, "config.json", revision).read_bytes())
            if not is_deberta_v3(config):
                raise CpmiError(f"{name}: not a DeBERTa-v3 model")
            places = {label.lower(): int(n) for n, label in config.get("id2label", {}).items()}
            if not places.keys() >= set(_LABELS):
                raise CpmiError(f"{name}: its labels are not {', '.join(_LABELS)}")
            self._path = file_of(name, "model.safetensors", revision)
            self.checkpoint = Checkpoint(config, safetensors.torch.load_file(self._path), device)
            self.tokenizer = Tokenizer.from_file(str(file_of(name, "tokenizer.json", revision)))
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self.markers = self.tokenizer.encode("[CLS][SEP][UNK]", add_special_tokens=False).ids
        self.labels = [places[label] for label in _LABELS]
        # So that `[SEP]` in a text is text.
        self.tokenizer.encode_special_tokens = True
        self.vocabulary = Ranks(self.tokenizer.token_to_id, self.tokenizer.get_vocab_size())

    def encoder(self, precision: str) -> Deberta:
        """It has packed copies of the weights, so the file's own pages are freed."""
        with explained(self.name):
            encoder = Deberta(self.checkpoint, precision)
        release_pages(self._path)
        return encoder
