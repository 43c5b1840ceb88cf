"""The per-token scores of given summaries."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.decoding.fused import TRACE_FIELDS
from cpmi_fairseq.decoding.models import Models
from cpmi_fairseq.decoding.review import Reviewer
from cpmi_fairseq.decoding.samples import Hypothesis, unpadded
from cpmi_fairseq.rule.objective import Objective


@dataclass(frozen=True)
class Passes:
    """What the models make of one summary. Matrices are [tokens, vocabulary]."""

    tokens: Tensor
    truncated: bool
    logits: list[Tensor]
    prior: Tensor | None
    penalty: Tensor | None


class CpmiScorer:
    """Stands in for fairseq's SequenceScorer, and adds to a hypothesis what the generator does."""

    def __init__(self, models: Models, objective: Objective, review: Reviewer | None = None):
        self._review = review
        self._models = models
        self._objective = objective
        self.pad = models.dictionary.pad()
        self.eos = models.dictionary.eos()
        self.symbols_to_strip_from_output = {self.eos}

    def generate(
        self, models: Any, sample: dict[str, Any], **unused: Any
    ) -> list[list[Hypothesis]]:
        if sample.get("target") is None:
            raise CpmiError("--score-reference needs references, and this data has none")
        sources = unpadded(sample["net_input"]["src_tokens"], self.pad)
        targets = unpadded(sample["target"], self.pad)
        return [[self.score(*pair)] for pair in zip(sources, targets, strict=True)]

    @torch.no_grad()
    def passes(self, source: Tensor, target: Tensor, document: str = "") -> Passes:
        """Both end in </s>. A forced <s> is supplied here, and left out of the result."""
        models = self._models
        source, truncated = models.fit_source(source.to(models.device))
        target = target.to(models.device)
        start = [self.eos, models.dictionary.bos()] if models.card.target_bos else [self.eos]
        if models.card.target_bos and target[0] == models.dictionary.bos():
            target = target[1:]
        if len(target) - 1 > models.max_summary_tokens:
            raise CpmiError(
                f"the summary has {len(target) - 1:,} tokens, "
                f"and the models take at most {models.max_summary_tokens:,}"
            )
        prefix = torch.cat([target.new_tensor(start), target[:-1]])
        rows = slice(-len(target), None)
        return Passes(
            target,
            truncated,
            [each.teacher_force(source, prefix)[rows] for each in models.summarizers],
            models.prior.teacher_force(source, prefix)[rows] if models.prior else None,
            models.penalties.teacher_force(document, prefix)[rows] if models.penalties else None,
        )

    @torch.no_grad()
    def score(self, source: Tensor, target: Tensor, document: str | None = None) -> Hypothesis:
        document = self._models.text_of(source) if document is None else document
        passes = self.passes(source, target, document)
        target = passes.tokens
        prior = passes.logits[0][:0] if passes.prior is None else passes.prior
        step = self._objective(passes.logits, lambda rows: prior[rows], passes.penalty)

        positions = torch.arange(len(target), device=target.device)
        trace = dict(zip(TRACE_FIELDS, step.of_tokens(positions, target).T, strict=True))
        scores = step.scores()
        own_score = scores[positions, target]
        if passes.prior is not None:
            trace["lm_logprob"] = prior[positions, target]
        trace["normalized_score"] = own_score - scores.logsumexp(dim=1)
        trace["rank"] = 1 + (scores > own_score[:, None]).sum(dim=1)
        hypothesis = {
            "tokens": target,
            "score": own_score.mean(),
            "positional_scores": own_score,
            "attention": None,
            "alignment": None,
            "trace": trace,
            "truncated": passes.truncated,
        }
        if self._review:
            self._review(document, [hypothesis])
        return hypothesis
