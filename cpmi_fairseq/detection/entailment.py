"""Word-level signals from one pass of an NLI model over evidence and claim."""

from functools import lru_cache

import numpy as np
import torch
import transformers
from torch import Tensor
from torch.nn import functional

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.detection import classifiers
from cpmi_fairseq.detection.deberta import Deberta
from cpmi_fairseq.detection.evidence import Evidence
from cpmi_fairseq.text.words import normalize

PREMISE_TOKENS = 350
_MOST_TOKENS_A_WORD = 16
_LABELS = ("entailment", "neutral", "contradiction")
# As a share of the model's depth.
_DEPTHS = {"static": 0, "lower": 1 / 3, "upper": 2 / 3}


class Entailment:
    def __init__(self, name: str, precision: str, device: torch.device) -> None:
        model, self.tokenizer = classifiers.load_pretrained(
            name, transformers.AutoModelForSequenceClassification
        )
        self._labels = [classifiers.find_label(model.config.id2label, [label]) for label in _LABELS]
        if None in self._labels:
            raise CpmiError(f"{name}: its labels are not {', '.join(_LABELS)}")
        self._device = device
        self._encoder = Deberta(model.to(device), precision)
        self._pooler, self._classifier = model.pooler, model.classifier
        self._evidence = lru_cache(maxsize=1)(
            lambda document: Evidence(document, lambda text: len(self._encode(text)))
        )

    @torch.inference_mode()
    def signals(self, document: str, words: list[str]) -> dict[str, np.ndarray]:
        states, first, pieces = self._read(document, words, PREMISE_TOKENS)
        by_token = {}
        for name, depth in _DEPTHS.items():
            unit = functional.normalize(states[round(depth * (len(states) - 1))], dim=1)
            cosines = functional.pad(unit[first:-1] @ unit[1 : first - 1].T, (0, 1))
            by_token[f"{name}_similarity"] = cosines.amax(dim=1)
        # The head was trained on the first position, but at any other it rates that token.
        by_token["word_neutral"], by_token["word_contradicted"] = self._odds(states[-1, first:-1])
        signals = {name: _word_means(values, pieces) for name, values in by_token.items()}
        neutral, contradicted = self._odds(states[-1, :1])
        signals["claim_neutral"] = np.full(len(words), float(neutral))
        signals["claim_contradicted"] = np.full(len(words), float(contradicted))
        return signals

    @torch.inference_mode()
    def probability(self, document: str, words: list[str], premise_tokens: int) -> float:
        """That the passages most relevant to the claim, up to that many tokens, entail it."""
        states, _, _ = self._read(document, words, premise_tokens)
        return float(1 / (1 + sum(odds.exp() for odds in self._odds(states[-1, :1]))))

    def _read(
        self, document: str, words: list[str], premise_tokens: int
    ) -> tuple[Tensor, int, list[list[int]]]:
        """Every layer's states, where the claim starts among them, and each word's tokens."""
        premise = self._encode(self._evidence(document).premise(" ".join(words), premise_tokens))
        pieces = [self._encode(normalize(word))[:_MOST_TOKENS_A_WORD] for word in words]
        start, end = self.tokenizer.cls_token_id, self.tokenizer.sep_token_id
        tokens = [start, *premise, end, *(token for word in pieces for token in word), end]
        states = self._encoder.hidden_states(torch.tensor(tokens, device=self._device))
        return states, len(premise) + 2, pieces

    def _encode(self, text: str) -> list[int]:
        return list(self.tokenizer(text, add_special_tokens=False, verbose=False).input_ids)

    def _odds(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """Log-odds of neutral and of contradiction against entailment, for [time, width]."""
        logits = self._classifier(self._pooler(states[:, None]))
        entailment, neutral, contradiction = logits[:, self._labels].unbind(1)
        return neutral - entailment, contradiction - entailment


def _word_means(values: Tensor, pieces: list[list[int]]) -> np.ndarray:
    lengths = np.array([len(word) for word in pieces])
    owners = np.repeat(np.arange(len(pieces)), lengths)
    return np.bincount(owners, values.cpu().numpy(), len(pieces)) / np.maximum(lengths, 1)
