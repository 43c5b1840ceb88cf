"""The summarizer, the prior and the objective, posing as one model for fairseq's search."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from fairseq.sequence_generator import EnsembleModel
from torch import Tensor, nn

from cpmi_fairseq.decoding.limits import Limits
from cpmi_fairseq.decoding.models import Models
from cpmi_fairseq.decoding.samples import TRACE_FIELDS
from cpmi_fairseq.engine.drafting import start_drafting
from cpmi_fairseq.rule.objective import Objective, Step


class FusedBatch:
    """One batch: its decodings, and the trace of every live hypothesis."""

    def __init__(
        self,
        models: Models,
        objective: Objective,
        sources: Sequence[Tensor],
        documents: Sequence[str],
        beam: int,
    ) -> None:
        self._objective = objective
        self._size = models.vocabulary.size
        self._stops = torch.tensor(models.vocabulary.stops, device=models.device)
        self._summarizers = [start_drafting(each, sources, beam) for each in models.summarizers]
        prior = models.prior if objective.uses_prior else None
        self._prior = prior.start(sources, beam) if prior else None
        self._penalties = models.penalties.start(documents, beam) if models.penalties else None
        self._repetition = models.repetition(sources, beam)
        # transformers penalises logits in a greedy search, and log-probabilities among beams.
        self._penalises_logits = beam == 1 and len(models.summarizers) == 1
        rows = len(sources) * beam
        self._scores = torch.zeros(rows, len(models.dictionary), device=models.device)
        self._trace = torch.empty(rows, len(TRACE_FIELDS), 0, device=models.device)
        self._last: Step | None = None
        self._parents = torch.arange(rows, device=models.device)
        # [rows]: the stop token that each row's end would stand for.
        self.best_stops = self._stops[:1].expand(rows)

    def step(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Scores [rows, vocabulary], which the search may overwrite, and the gates."""
        # A beam that has run out of tokens may hold the search's spare id.
        tokens = tokens.clamp(max=self._size - 1)
        self._extend_trace(tokens)

        def prior(rows: Tensor) -> Tensor:
            assert self._prior is not None
            return self._prior.step(tokens, rows)

        penalty = self._penalties.step(tokens) if self._penalties else None
        logits = [each.step(tokens) for each in self._summarizers]
        repetition, repeats = self._repetition, None
        if repetition and self._penalises_logits:
            repeats, costs = repetition.costs(tokens, logits[0])
        self._last = self._objective(logits, prior, penalty)
        if repetition and not self._penalises_logits:
            repeats, costs = repetition.costs(tokens, self._last.logprobs)
        scores = self._scores[: len(tokens)]
        self._last.scores(out=scores[:, : self._size])
        if repeats is not None:
            scores.scatter_(1, repeats, scores.gather(1, repeats) - costs)
        if len(self._stops) > 1:
            self._fold_stops(scores)
        return scores, self._last.gated

    def skip(self, tokens: Tensor) -> Tensor:
        """Room for the scores of a step whose tokens are all forced, so that no model need run."""
        self._extend_trace(tokens)
        return self._scores[: len(tokens)]

    def reorder(self, order: Tensor) -> None:
        self._parents = order
        for part in (*self._summarizers, self._prior, self._penalties, self._repetition):
            if part is not None:
                part.reorder(order)

    def trace_ending_in(self, rows: Tensor, tokens: Tensor) -> Tensor:
        """[rows, TRACE_FIELDS, steps] for the last step's `rows`, continued by `tokens`."""
        last = self._trace.new_zeros(len(rows), len(TRACE_FIELDS))
        if self._last is not None:
            last = self._last.of_tokens(rows, tokens)
        return torch.cat([self._trace[rows], last[:, :, None]], dim=2)

    def wants_to_stop(self, rows: Tensor) -> Tensor:
        """Whether a stop token is the likeliest one at the last step."""
        assert self._last is not None
        return torch.isin(self._last.logprobs[rows].argmax(dim=1), self._stops)

    def _extend_trace(self, tokens: Tensor) -> None:
        if tokens.size(1) > 1:
            self._trace = self.trace_ending_in(self._parents, tokens[:, -1])
        self._last = None

    def _fold_stops(self, scores: Tensor) -> None:
        """The search knows one end token, which takes the best score among the model's."""
        best, which = scores[:, self._stops].max(dim=1)
        self.best_stops = self._stops[which]
        scores[:, self._stops] = -math.inf
        scores[:, self._stops[0]] = best


class FusedModel(EnsembleModel):
    """Answers the calls that SequenceGenerator makes, from the `batch` and `limits` set on it."""

    batch: FusedBatch
    limits: Limits

    def __init__(self, models: Models, banned: Sequence[int], normalizes: bool) -> None:
        nn.Module.__init__(self)
        self.models_size = 0
        self.banned = torch.tensor(banned, dtype=torch.long, device=models.device)
        openers = set(models.vocabulary.banned) - set(models.banned_first)
        self.banned_first = self.banned.new_tensor([t for t in banned if t not in openers])
        self._normalizes = normalizes
        self._has_penalties = models.penalties is not None
        self._positions = models.max_summary_tokens + 1 + len(models.forced)

    def max_decoder_positions(self) -> int:
        return self._positions

    def set_decoder_beam_size(self, beam_size: int) -> None:
        """Nothing: fairseq would leave this beam size stuck on the model."""

    def forward_encoder(self, net_input: Any) -> list[Any]:
        return []

    def reorder_encoder_out(self, encoder_outs: Any, new_order: Tensor) -> list[Any]:
        return []

    def reorder_incremental_state(self, incremental_states: Any, new_order: Tensor) -> None:
        self.batch.reorder(new_order)
        self.limits.reorder(new_order)

    def forward_decoder(self, tokens: Tensor, *unused: Any) -> tuple[Tensor, None]:
        step, tokens = tokens.size(1) - 1, self.limits.with_forced(tokens)
        if bool((self.limits.forced_at(step) >= 0).all()):
            return self.limits.force(step, self.batch.skip(tokens)), None
        scores, gated = self.batch.step(tokens)
        scores.index_fill_(1, self.banned if step else self.banned_first, -math.inf)
        if self._normalizes:
            changed = gated | self._has_penalties
            scores[changed] = scores[changed].log_softmax(dim=1)
        self.limits.apply(tokens, scores)
        return scores, None
