"""The summarizer, the prior and the objective, posing as one model for fairseq's search."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from fairseq.sequence_generator import EnsembleModel
from torch import Tensor, nn

from cpmi_fairseq.decoding.models import Models
from cpmi_fairseq.rule.objective import Objective, Step

TRACE_FIELDS = ("logprob", "entropy", "gated", "score")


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
        self._forces_bos = models.card.target_bos
        self._summarizers = [stepper.start(sources, beam) for stepper in models.summarizers]
        prior = models.prior if objective.uses_prior else None
        self._prior = prior.start(sources, beam) if prior else None
        self._penalties = models.penalties.start(documents, beam) if models.penalties else None
        rows = len(sources) * beam
        self._scores = torch.empty(rows, len(models.dictionary), device=models.device)
        self._trace = torch.empty(rows, len(TRACE_FIELDS), 0, device=models.device)
        self._last: Step | None = None
        self._parents = torch.arange(rows, device=models.device)

    def step(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Scores [rows, vocabulary], which the search may overwrite, and the gates."""
        if self._last is not None:
            self._trace = self.trace_ending_in(self._parents, tokens[:, -1])
            self._last = None

        def prior(rows: Tensor) -> Tensor:
            assert self._prior is not None
            return self._prior.step(tokens, rows)

        # A forced <s> is no choice, so the rule leaves it alone.
        is_forced = self._forces_bos and tokens.size(1) == 1
        objective = Objective(0, 0, self._objective.temperature) if is_forced else self._objective
        penalty = self._penalties.step(tokens) if self._penalties else None
        self._last = objective([each.step(tokens) for each in self._summarizers], prior, penalty)
        return self._last.scores(out=self._scores[: len(tokens)]), self._last.gated

    def reorder(self, order: Tensor) -> None:
        self._parents = order
        for part in (*self._summarizers, self._prior, self._penalties):
            if part is not None:
                part.reorder(order)

    def trace_ending_in(self, rows: Tensor, tokens: Tensor) -> Tensor:
        """[rows, TRACE_FIELDS, steps] for the last step's `rows`, continued by `tokens`."""
        assert self._last is not None
        return torch.cat([self._trace[rows], self._last.of_tokens(rows, tokens)[:, :, None]], dim=2)


class FusedModel(EnsembleModel):
    """Answers the calls that SequenceGenerator makes, from the batch set in `batch`."""

    batch: FusedBatch

    def __init__(self, models: Models, banned: Sequence[int], normalizes: bool) -> None:
        nn.Module.__init__(self)
        self.models_size = 0
        self.banned = torch.tensor(banned, dtype=torch.long, device=models.device)
        self.banned_first = self.banned
        self._normalizes = normalizes
        self._positions = models.max_summary_tokens + 1 + models.card.target_bos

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

    def forward_decoder(self, tokens: Tensor, *unused: Any) -> tuple[Tensor, None]:
        scores, gated = self.batch.step(tokens)
        scores.index_fill_(1, self.banned_first if tokens.size(1) == 1 else self.banned, -math.inf)
        if self._normalizes:
            scores[gated] = scores[gated].log_softmax(dim=1)
        return scores, None
