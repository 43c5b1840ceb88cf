"""The references' initial hallucinated tokens, scored under any λ and τ from one pass.

The renormalised score depends on λ through the whole vocabulary, so both models' distributions
are kept, at those tokens alone.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor

from cpmi_fairseq.api import Summarizer
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.records import Document
from cpmi_fairseq.core.settings import Settings
from cpmi_fairseq.corpus.labels import LabelledText, TokenLabel, token_labels
from cpmi_fairseq.metrics.metric import Tally
from cpmi_fairseq.rule.objective import Objective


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
        objective = Objective.of(settings)
        return [reference.tally(objective) for reference in self._references]


def _read(summarizer: Summarizer, document: Document, labelled: LabelledText) -> _Reference:
    tokens, passes = summarizer.distributions(document)
    if passes.prior is None:
        raise CpmiError("the paper's objective needs a language model")
    labels = token_labels(tokens[:-1], labelled)
    rows = torch.tensor([label is TokenLabel.INITIAL for label in labels] + [False])
    logprobs = passes.logits[0].cpu()[rows].log_softmax(dim=1)
    entropy = torch.special.entr(logprobs.exp()).sum(dim=1)
    return _Reference(passes.tokens.cpu()[rows], entropy, logprobs, passes.prior.cpu()[rows])
