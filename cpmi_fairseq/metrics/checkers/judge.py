"""Sentence-level consistency, judged by any Hugging Face sequence classifier."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.detection import classifiers
from cpmi_fairseq.engine.devices import pick_device
from cpmi_fairseq.metrics.checkers import factcc
from cpmi_fairseq.text.copies import Copies
from cpmi_fairseq.text.segments import claims, segments
from cpmi_fairseq.text.windows import claim_pieces, windows_beside

DEFAULT_JUDGE = "facebook/bart-large-mnli"
THRESHOLD = 0.5

# "correct" is FactCC's.
_CONSISTENT_LABELS = (
    *("entailment", "entail", "entails", "entailed", "correct", "consistent"),
    *("support", "supports", "supported", "factual", "faithful"),
)


class Judge:
    """A summary sentence is as consistent as the window of the source that supports it best."""

    def __init__(
        self,
        logits: Callable[[Any], Tensor],
        tokenizer: Any,
        max_tokens: int,
        label: int,
        summary_first: bool,
        signature: str,
        precision: str,
        accepts_copies: bool = False,
    ) -> None:
        self._accepts_copies = accepts_copies
        self.signature, self.precision = signature, precision
        self._logits = logits
        self._tokenizer = tokenizer
        self._label = label
        self._summary_first = summary_first
        self._max_tokens = max_tokens
        self._count_tokens = partial(classifiers.count_tokens, tokenizer)

    @classmethod
    def load(
        cls,
        name: str = DEFAULT_JUDGE,
        *,
        precision: str = "fp32",
        device: str | None = None,
        label: str | int | None = None,
        summary_first: bool = False,
        accepts_copies: bool | None = None,
    ) -> "Judge":
        """`label` is the name or number of the class that means consistent.

        By default it is read from the model's label names. NLI models and FactCC take the
        source first; `summary_first` is for a model trained the other way round.
        `accepts_copies` passes a sentence copied whole from the source without asking the model,
        which rejects some. It is on for the default judge only, so that FactCC stays FactCC.
        """
        where = pick_device(device, precision)
        model, tokenizer = factcc.load_classifier(name)
        index = _consistent_label(name, model.config.id2label, label)
        window = classifiers.max_tokens(model, tokenizer)
        accepts_copies = name == DEFAULT_JUDGE if accepts_copies is None else accepts_copies
        precision = classifiers.running_precision(model, precision)
        signature = (
            f"judge:{name}|label:{model.config.id2label[index]}"
            f"|first:{'summary' if summary_first else 'source'}"
            f"|window:{window}|sentences:claims|precision:{precision}"
        ) + ("|copies:accepted" if accepts_copies else "")
        logits = classifiers.sequence_logits(model, precision, where)
        return cls(
            logits, tokenizer, window, index, summary_first, signature, precision, accepts_copies
        )

    def consistency(self, document: str, summary: str) -> list[float]:
        """One probability for each sentence of `summary`."""
        is_copy = self._copy_test(document)
        return [
            1.0
            if is_copy(sentence)
            else min(max(self._probabilities(document, claim)) for claim in self._claims(sentence))
            for sentence in (claim.on_one_line for claim in claims(summary))
        ]

    def _copy_test(self, document: str) -> Callable[[str], bool]:
        if not self._accepts_copies:
            return lambda sentence: False
        copies = Copies([each.text for each in segments(document)])
        return lambda sentence: bool(copies.find(sentence))

    def _claims(self, sentence: str) -> Iterator[str]:
        return claim_pieces(sentence, self._count_tokens, self._max_tokens)

    def _probabilities(self, document: str, claim: str) -> Iterator[float]:
        for window in windows_beside(document, self._count_tokens, self._max_tokens, claim):
            yield self._classify(window, claim)

    @torch.inference_mode()
    def _classify(self, window: str, claim: str) -> float:
        first, second = (claim, window) if self._summary_first else (window, claim)
        inputs = self._tokenizer(
            [first], [second], truncation=True, max_length=self._max_tokens, return_tensors="pt"
        )
        logits = self._logits(inputs)
        return float(logits.sigmoid() if len(logits) == 1 else logits.softmax(0)[self._label])


def _consistent_label(name: str, labels: dict[int, str], chosen: str | int | None) -> int:
    if len(labels) == 1 and chosen is None:
        return 0
    index = classifiers.find_label(labels, _CONSISTENT_LABELS if chosen is None else [str(chosen)])
    if index is None:
        problem = (
            "cannot tell which label means consistent; name the judge's label"
            if chosen is None
            else f"has no label {chosen!r}; choose"
        )
        raise CpmiError(f"{name}: {problem} from {', '.join(labels.values())}")
    return index
