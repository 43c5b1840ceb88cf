"""The detector of Zhou et al. (2021): a fairseq RoBERTa with a head applied at every token."""

from argparse import Namespace
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.models.roberta import RobertaModel

from cpmi_fairseq.checkpoints.card import DICTIONARY_FILE
from cpmi_fairseq.checkpoints.checkpoint import Checkpoint, SkipRandomInit
from cpmi_fairseq.checkpoints.dictionaries import load_dictionary
from cpmi_fairseq.checkpoints.locate import find_checkpoint, locate_tokenizer
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.corpus.tokenizer import load_tokenizer
from cpmi_fairseq.detection import classifiers

_HEAD = "sentence_classification_head"
_UNSUPPORTED = 1
# The other stored options belong to their fork, or have changed meaning in fairseq since.
_ARCHITECTURE = (
    *("encoder_layers", "encoder_embed_dim", "encoder_ffn_embed_dim", "encoder_attention_heads"),
    *("max_positions", "activation_fn", "pooler_activation_fn"),
)


class _ForkCheckpoint(Checkpoint):
    @cached_property
    def _state(self) -> dict[str, Any]:
        return self._read()

    def dictionary(self) -> Dictionary:
        # The data folder has one folder for each input, and the source's has the dictionary.
        source = str(getattr(self._state.get("args"), "input0", "input0"))
        paths = (self.folder / part / DICTIONARY_FILE for part in ("", "data", f"data/{source}"))
        path = next((path for path in paths if path.is_file()), None)
        if path is None:
            raise CpmiError(f"{self.path}: no {DICTIONARY_FILE} beside it or in its data folder")
        dictionary = load_dictionary(path)
        dictionary.add_symbol("<mask>")
        return dictionary

    def roberta(self, dictionary: Dictionary) -> Any:
        state = self._state
        stored = vars(state["args"]) if state.get("args") else {}
        if f"classification_heads.{_HEAD}.dense.weight" not in state["model"] or not stored:
            raise CpmiError(f"{self.path}: not a RoBERTa with a {_HEAD}, as Zhou et al. save it")
        options = {name: stored[name] for name in _ARCHITECTURE if name in stored}
        args = Namespace(**options, tokens_per_sample=512, load_checkpoint_heads=True)
        try:
            with SkipRandomInit():
                model = RobertaModel.build_model(
                    args, SimpleNamespace(source_dictionary=dictionary)
                )
            model.load_state_dict(state["model"], strict=True)
        except (AssertionError, KeyError, RuntimeError) as error:
            detail = " ".join(str(error).split())[:300]
            raise CpmiError(f"{self.path}: cannot build its model ({detail})") from None
        return model.eval().requires_grad_(False)


def checkpoint_at(name: str) -> Path:
    """The checkpoint that a file or a folder, such as their unpacked archive, stands for."""
    released = Path(name, "checkpoint.pt")
    checkpoint = find_checkpoint(str(released) if released.is_file() else name)
    if checkpoint is None:
        raise CpmiError(f"{name}: holds no checkpoint")
    return checkpoint.path


class ZhouClassifier:
    def __init__(self, path: Path, precision: str, device: torch.device) -> None:
        checkpoint = _ForkCheckpoint(path)
        self._dictionary = checkpoint.dictionary()
        self._model = checkpoint.roberta(self._dictionary)
        self._tokenizer = load_tokenizer(*locate_tokenizer(checkpoint, self._dictionary))
        self._device = device
        self.fingerprint = checkpoint.fingerprint
        self.max_tokens = self._model.max_positions()
        classifiers.accelerate(self._model, precision, device)

    def count_tokens(self, text: str) -> int:
        # `encode` drops a leading space, which can change how the first word splits.
        return len(self._tokenizer.encode(f". {text}")) - 1

    @torch.inference_mode()
    def classify(self, source: str, claim: str) -> Iterator[tuple[int, float]]:
        symbols = self._tokenizer.encode(claim)
        premise = self._tokenizer.encode(source)[: self.max_tokens - len(symbols) - 4]
        line = ["<s>", *premise, "</s>", "</s>", *symbols, "</s>"]
        tokens = torch.tensor([[self._dictionary.index(symbol) for symbol in line]])
        states, _ = self._model(tokens.to(self._device), features_only=True)
        # The head reads the first position of each row, so each token gets a row of its own.
        logits = self._model.classification_heads[_HEAD](states[0, len(premise) + 3 : -1, None])
        encoded, end = claim.encode(), 0
        for symbol, row in zip(symbols, logits.float().softmax(dim=1), strict=True):
            end += len(self._tokenizer.spell(symbol))  # One character a byte.
            yield len(encoded[:end].decode(errors="ignore")), float(row[_UNSUPPORTED])
