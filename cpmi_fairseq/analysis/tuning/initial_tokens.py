"""The references' initial hallucinated tokens, scored under any λ and τ from one pass.

The renormalised score depends on λ through the whole vocabulary, so both models' distributions
are kept, at those tokens alone.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from cpmi_fairseq.api import Summarizer
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.records import Document
from cpmi_fairseq.core.settings import Settings
from cpmi_fairseq.data.labels import LabelledText, TokenLabel, token_labels
from cpmi_fairseq.decoding.objective import Objective, Step
from cpmi_fairseq.decoding.scorer import CpmiScorer
from cpmi_fairseq.metrics.metric import Tally


@dataclass(frozen=True)
class _Reference:
    tokens: Tensor  # [initial tokens]
    entropy: Tensor  # [initial tokens]
    logprobs: Tensor  # [initial tokens, vocabulary]
    lm_logprobs: Tensor  # [initial tokens, vocabulary]

    def tally(self, objective: Objective) -> Tally:
        if not len(self.tokens):
            return Tally(0, 0)
        step = objective([self.logprobs.clone()], lambda rows: self.lm_logprobs[rows])
        scores = step.scores().log_softmax(dim=1).gather(1, self.tokens[:, None])
        return Tally(float(scores.sum()), len(scores))


class InitialTokens:
    def __init__(
        self,
        summarizer: Summarizer,
        documents: Iterable[Document],
        labels: Mapping[str, LabelledText],
    ) -> None:
        """Documents without labels are left out."""
        self._references = [
            _read(summarizer, document, labels[document.id])
            for document in documents
            if document.id in labels
        ]
        self.entropies = [value for each in self._references for value in each.entropy.tolist()]

    def tallies(self, settings: Settings) -> list[Tally]:
        objective = Objective(settings.lambda_, settings.tau)
        return [reference.tally(objective) for reference in self._references]


@dataclass(frozen=True)
class _Recording(Objective):
    steps: list[Step] = field(default_factory=list)

    def __call__(self, logits: Sequence[Tensor], prior: Any) -> Step:
        self.steps.append(super().__call__(logits, prior))
        return self.steps[-1]


def _read(summarizer: Summarizer, document: Document, labelled: LabelledText) -> _Reference:
    # With every gate open, the step holds the LM's distribution at each token.
    recording = _Recording(lambda_=1.0, tau=0.0)
    summarizer._load_lm()
    source = summarizer._encode(document.text, summarizer._source_dictionary)
    target = summarizer._encode(document.summary or "", summarizer._models.dictionary)
    try:
        scored = CpmiScorer(summarizer._models, recording).score(source, target)
    except CpmiError as error:
        raise CpmiError(f"document {document.id}: {error}") from None
    labels = token_labels(summarizer._record(scored).tokens[:-1], labelled)
    rows = torch.tensor([label is TokenLabel.INITIAL for label in labels] + [False])
    (step,) = recording.steps
    parts = (scored["tokens"], step.entropy, step.logprobs, step.lm_logprobs)
    return _Reference(*(part.cpu()[rows] for part in parts))
