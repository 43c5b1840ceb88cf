"""The references' initial hallucinated tokens, scored under any λ and τ from one pass.

The renormalised score depends on λ through the whole vocabulary, so the models' distributions
are kept, at those tokens alone. They are read again when the prior or the penalties change.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor

from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.settings import Settings
from cpmi_fairseq.corpus.labels import LabelledText, TokenLabel, token_labels
from cpmi_fairseq.metrics.metric import Tally
from cpmi_fairseq.rule.objective import Objective
from cpmi_fairseq.tuning.tunable import Tunable

# The settings that change a distribution, and not only how the distributions are combined.
_READ_WITH = ("prior", "keyword_tokens", "name_penalty", "word_penalty", "max_source_tokens")


@dataclass(frozen=True)
class _Reference:
    tokens: Tensor  # [initial tokens]
    entropy: Tensor  # [initial tokens]
    logprobs: Tensor  # [initial tokens, vocabulary]
    lm_logprobs: Tensor  # [initial tokens, vocabulary]
    penalty: Tensor | None  # [initial tokens, vocabulary]

    def tally(self, objective: Objective) -> Tally:
        if not len(self.tokens):
            return Tally(0, 0)
        step = objective([self.logprobs.clone()], lambda rows: self.lm_logprobs[rows], self.penalty)
        scores = step.scores().log_softmax(dim=1).gather(1, self.tokens[:, None])
        return Tally(float(scores.sum()), len(scores))


class InitialTokens:
    def __init__(
        self,
        summarizer: Tunable,
        documents: Iterable[Document],
        labels: Mapping[str, LabelledText],
    ) -> None:
        """Documents without labels are left out."""
        self._summarizer = summarizer
        self._labelled = [(each, labels[each.id]) for each in documents if each.id in labels]
        self._read_with = lru_cache(maxsize=2)(self._read_all)
        references = self._references(summarizer.settings)
        self.entropies = [value for each in references for value in each.entropy.tolist()]

    def tallies(self, settings: Settings) -> list[Tally]:
        objective = Objective.of(settings)
        return [reference.tally(objective) for reference in self._references(settings)]

    def _references(self, settings: Settings) -> list[_Reference]:
        return self._read_with(**{name: getattr(settings, name) for name in _READ_WITH})

    def _read_all(self, **settings: Any) -> list[_Reference]:
        return [self._read(*pair, settings) for pair in self._labelled]

    def _read(self, document: Document, labels: LabelledText, settings: Any) -> _Reference:
        # Any λ above 0 brings in the prior.
        tokens, found = self._summarizer.distributions(document, lambda_=1, tau=0, **settings)
        assert found.prior is not None
        marks = token_labels(tokens[:-1], labels)
        rows = torch.tensor([label is TokenLabel.INITIAL for label in marks] + [False])
        logprobs = found.logits[0].cpu()[rows].log_softmax(dim=1)
        entropy = torch.special.entr(logprobs.exp()).sum(dim=1)
        penalty = None if found.penalty is None else found.penalty.cpu()[rows]
        prior = found.prior.cpu()[rows]
        return _Reference(found.tokens.cpu()[rows], entropy, logprobs, prior, penalty)
