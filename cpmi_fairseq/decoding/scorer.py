"""The per-token scores of given summaries."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from cpmi_fairseq.checkpoints.legibility import legibility_warnings
from cpmi_fairseq.checkpoints.source_format import ModelInput
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.decoding.models import Models
from cpmi_fairseq.decoding.samples import TRACE_FIELDS, Hypothesis, unpadded
from cpmi_fairseq.engine.devices import without_cudnn_attention
from cpmi_fairseq.rule.objective import Objective


@dataclass(frozen=True)
class Distributions:
    """What the models make of one summary. Matrices are [tokens, vocabulary]."""

    tokens: Tensor
    truncated: bool
    logits: list[Tensor]
    prior: Tensor | None
    penalty: Tensor | None


def source_of(models: Models, tokens: Tensor) -> ModelInput:
    """A source that fairseq has tokenized, and that ends in </s>."""
    text = models.text_of(tokens)
    fitted, truncated = models.fit_source(tokens)
    markers = (models.dictionary.bos(), models.dictionary.eos())
    document = [token for token in tokens.tolist() if token not in markers]
    warnings = legibility_warnings(text, document, models.source_format.vocabulary)
    return ModelInput(fitted.tolist(), text, len(document), truncated, warnings)


class CpmiScorer:
    """Stands in for fairseq's SequenceScorer, and adds to a hypothesis what the generator does."""

    def __init__(self, models: Models, objective: Objective) -> None:
        self.models = models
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

    def score(self, source: Tensor, target: Tensor) -> Hypothesis:
        """`hypothesis` for fairseq's tokens, which end in </s>."""
        return self.hypothesis(source_of(self.models, source), target.tolist())

    @torch.no_grad()
    @without_cudnn_attention()
    def distributions(self, source: ModelInput, target: Sequence[int]) -> Distributions:
        """`target` ends in a stop token. Forced tokens are supplied, and left out of the result."""
        models, forced = self.models, self.models.forced
        if list(target[: len(forced)]) == forced:
            target = target[len(forced) :]
        longest = models.room_after(source)
        if len(target) - 1 > longest:
            raise CpmiError(
                f"the summary has {len(target) - 1:,} tokens, "
                f"and the models take at most {longest:,}"
            )
        read = torch.tensor(source.tokens, device=models.device)
        prefix = read.new_tensor([self.eos, *forced, *target[:-1]])
        rows = slice(-len(target), None)
        return Distributions(
            read.new_tensor(target),
            source.truncated,
            [each.teacher_force(read, prefix)[rows] for each in models.summarizers],
            models.prior.teacher_force(read, prefix)[rows] if models.prior else None,
            models.penalties.teacher_force(source.text, prefix)[rows] if models.penalties else None,
        )

    @torch.no_grad()
    def hypothesis(self, source: ModelInput, target: Sequence[int]) -> Hypothesis:
        found = self.distributions(source, target)
        tokens = found.tokens
        prior = found.logits[0][:0] if found.prior is None else found.prior
        step = self._objective(found.logits, lambda rows: prior[rows], found.penalty)

        positions = torch.arange(len(tokens), device=tokens.device)
        trace = dict(zip(TRACE_FIELDS, step.of_tokens(positions, tokens).T, strict=True))
        scores = step.scores()
        own_score = scores[positions, tokens]
        if found.prior is not None:
            trace["lm_logprob"] = prior[positions, tokens]
        trace["normalized_score"] = own_score - scores.logsumexp(dim=1)
        trace["rank"] = 1 + (scores > own_score[:, None]).sum(dim=1)
        return Hypothesis(
            tokens=tokens,
            score=own_score.mean(),
            positional_scores=own_score,
            attention=None,
            alignment=None,
            trace=trace,
            truncated=source.truncated,
            warnings=source.warnings,
        )

    def as_generated(self, source: ModelInput, tokens: Sequence[int]) -> Hypothesis:
        """The hypothesis that the search would hold if it had written `tokens` and stopped."""
        scored = self.hypothesis(source, [*tokens, self.eos])
        forced = scored["tokens"].new_tensor(self.models.forced)
        scored["trace"] = {name: scored["trace"][name] for name in TRACE_FIELDS}
        scored["tokens"] = torch.cat([forced, scored["tokens"]])
        scored["positional_scores"] = torch.cat([0.0 * forced, scored["positional_scores"]])
        scored["alignment"] = torch.empty(0)
        scored["unfinished"] = False
        return scored
