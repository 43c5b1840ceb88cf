"""The per-token scores of given summaries."""

from typing import Any

import torch
from torch import Tensor

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.decoding.fused import TRACE_FIELDS
from cpmi_fairseq.decoding.models import Models
from cpmi_fairseq.decoding.objective import Objective
from cpmi_fairseq.decoding.samples import Hypothesis, unpadded


class CpmiScorer:
    """Stands in for fairseq's SequenceScorer, and adds "trace" and "truncated" as the generator does."""

    def __init__(self, models: Models, objective: Objective) -> None:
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
    def score(self, source: Tensor, target: Tensor) -> Hypothesis:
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
        logits = [each.teacher_force(source, prefix)[-len(target) :] for each in models.summarizers]
        prior = models.prior.teacher_force(source, prefix) if models.prior else logits[0][:0]
        step = self._objective(logits, lambda rows: prior[rows])

        positions = torch.arange(len(target), device=models.device)
        trace = dict(zip(TRACE_FIELDS, step.of_tokens(positions, target).T, strict=True))
        scores = step.scores()
        own_score = scores[positions, target]
        if models.prior:
            trace["lm_logprob"] = prior[positions, target]
        trace["normalized_score"] = own_score - scores.logsumexp(dim=1)
        trace["rank"] = 1 + (scores > own_score[:, None]).sum(dim=1)
        return {
            "tokens": target,
            "score": own_score.mean(),
            "positional_scores": own_score,
            "attention": None,
            "alignment": None,
            "trace": trace,
            "truncated": truncated,
        }
