"""A trained token classifier as the detector."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
import transformers

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.detection import classifiers
from cpmi_fairseq.detection.claims import Claim
from cpmi_fairseq.detection.scorer import Score
from cpmi_fairseq.text.windows import claim_pieces, windows_beside

_UNSUPPORTED_LABELS = ("hallucinated", "hallucination", "unsupported", "unfaithful", "incorrect")
_SUPPORTED_LABELS = ("supported", "faithful", "correct", "o")
# LettuceDetect was trained with the source inside this prompt, and on inputs this long.
_LETTUCE_PROMPT, _LETTUCE_TOKENS = "Summarize the following text:\npassage 1: {}\noutput:", 4096


class TokenClassifier(Protocol):
    max_tokens: int

    def count_tokens(self, text: str) -> int: ...

    def classify(self, source: str, claim: str) -> Iterator[tuple[int, float]]:
        """For each of the claim's tokens: the character where it ends, and its probability."""


class TokenScorer:
    """A word is as doubtful as its worst token, in the window that supports the word best."""

    def __init__(self, classifier: TokenClassifier) -> None:
        self._classifier = classifier

    def score(self, claims: Sequence[Claim], threshold: float) -> list[Score]:
        # These classifiers were trained on whole summaries, so each is read once, and whole.
        read = cache(self.probabilities)
        words = (read(claim.source.open_text, claim.summary)[claim.place] for claim in claims)
        return [Score(max(risks), risks) for risks in words]

    def probabilities(self, document: str, summary: str) -> list[float]:
        """The risk of each of `summary.split()`."""
        count, limit = self._classifier.count_tokens, self._classifier.max_tokens
        words = summary.split()
        # Counted without spaces, so that it holds wherever the summary is cut.
        owners = np.repeat(np.arange(len(words)), [len(word) for word in words])
        found, start = np.zeros(len(words)), 0
        for claim in claim_pieces(" ".join(words), count, limit):
            sources = windows_beside(document, count, limit, claim)
            best = np.min([self._score_words(source, claim) for source in sources], axis=0)
            for part, probability in zip(claim.split(), best, strict=True):
                found[owners[start]] = max(found[owners[start]], probability)
                start += len(part)
        return [float(probability) for probability in found]

    def _score_words(self, source: str, claim: str) -> np.ndarray:
        found = np.zeros(len(claim.split()))
        for end, probability in self._classifier.classify(source, claim):
            word = claim.count(" ", 0, end)
            found[word] = max(found[word], probability)
        return found


class HuggingFaceClassifier:
    def __init__(self, name: str, precision: str, device: torch.device) -> None:
        self._model, self._tokenizer = classifiers.load_pretrained(
            name, transformers.AutoModelForTokenClassification
        )
        self._label = _unsupported_label(name, self._model.config.id2label)
        self.max_tokens = classifiers.max_tokens(self._model, self._tokenizer)
        self.is_lettucedetect = "lettuce" in Path(name).name.lower()
        self._prompt, self._max_length = "{}", self.max_tokens
        if self.is_lettucedetect:
            self._prompt = _LETTUCE_PROMPT
            self._max_length = min(_LETTUCE_TOKENS, self._model.config.max_position_embeddings)
            self.max_tokens = self._max_length - self.count_tokens(self._prompt.format(""))
        classifiers.accelerate(self._model, precision, device)

    def count_tokens(self, text: str) -> int:
        return classifiers.count_tokens(self._tokenizer, text)

    @torch.inference_mode()
    def classify(self, source: str, claim: str) -> Iterator[tuple[int, float]]:
        inputs = self._tokenizer(
            [self._prompt.format(source)],
            [claim],
            truncation="only_first",
            max_length=self._max_length,
            return_offsets_mapping=True,
            return_tensors="pt",
        )
        ends = inputs.pop("offset_mapping")[0, :, 1].tolist()
        logits = self._model(**inputs.to(self._model.device)).logits[0].float()
        probabilities = logits.softmax(dim=1)[:, self._label].tolist()
        for side, end, probability in zip(inputs.sequence_ids(), ends, probabilities, strict=True):
            if side == 1:
                yield end, probability


def _unsupported_label(name: str, labels: dict[int, str]) -> int:
    index = classifiers.find_label(labels, _UNSUPPORTED_LABELS)
    if index is not None:
        return index
    if len(labels) == 2:
        return 0 if classifiers.find_label(labels, _SUPPORTED_LABELS) == 1 else 1
    raise CpmiError(
        f"{name}: cannot tell which of its labels means unsupported: {', '.join(labels.values())}"
    )
