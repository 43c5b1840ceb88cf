"""CPMI inside fairseq's own search."""

from collections.abc import Sequence
from typing import Any

import torch
from fairseq import search
from fairseq.sequence_generator import SequenceGenerator
from torch import Tensor

from cpmi_fairseq.checkpoints.dictionaries import is_filler
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.memory import release_freed_heap
from cpmi_fairseq.decoding.beam_step import ShortlistBeamSearch
from cpmi_fairseq.decoding.fused import TRACE_FIELDS, FusedBatch, FusedModel
from cpmi_fairseq.decoding.models import Models
from cpmi_fairseq.decoding.review import Reviewer
from cpmi_fairseq.decoding.samples import Hypothesis, some, unpadded
from cpmi_fairseq.engine.tuned import remembering_sources
from cpmi_fairseq.rule.objective import Objective


class CpmiGenerator(SequenceGenerator):
    """Takes SequenceGenerator's options; lengths do not count a forced <s>.

    Each hypothesis also has "trace" (a tensor for each of TRACE_FIELDS, without a forced <s>)
    and "truncated". With `text_only`, neither <unk> nor a stray <s> is ever chosen. `retry` decodes
    again the documents that `review` finds risky, and the less risky of the two results stands.
    """

    def __init__(
        self,
        models: Models,
        objective: Objective,
        text_only: bool = False,
        review: Reviewer | None = None,
        retry: "CpmiGenerator | None" = None,
        **options: Any,
    ) -> None:
        dictionary = models.dictionary
        strategy = options.pop("search_strategy", None)
        if strategy is None or type(strategy) is search.BeamSearch:
            strategy = ShortlistBeamSearch(dictionary)
        banned = [index for index, symbol in enumerate(dictionary.symbols) if is_filler(symbol)]
        banned += [dictionary.unk()] if text_only else []
        # Top-p sampling is the one search that takes its scores for probabilities.
        fused = FusedModel(models, banned, normalizes=getattr(strategy, "sampling_topp", 0) > 0)
        if text_only:
            fused.banned = fused.banned.new_tensor([*banned, dictionary.bos()])
            if not models.may_start_with_bos:
                fused.banned_first = fused.banned
        super().__init__(fused, dictionary, search_strategy=strategy, **options)
        if self.min_len > models.max_summary_tokens:
            raise CpmiError(
                f"min_len is {self.min_len}, over the models' limit of {models.max_summary_tokens}"
            )
        self.min_len += models.card.target_bos
        self.max_len_b += models.card.target_bos
        self.models = models
        self._objective = objective
        self._review = review
        self._retry = retry

    @torch.no_grad()
    def generate(
        self,
        models: Any,
        sample: dict[str, Any],
        prefix_tokens: Tensor | None = None,
        **kwargs: Any,
    ) -> list[list[Hypothesis]]:
        """fairseq's entry point. `models` is ignored, as in SequenceGenerator."""
        sources = unpadded(sample["net_input"]["src_tokens"], self.pad)
        if self.models.card.target_bos:
            prefix_tokens = self._after_bos(prefix_tokens, len(sources))
        texts = sample.get("documents") or [self.models.text_of(source) for source in sources]
        sample = {**sample, "documents": texts}
        with remembering_sources(self.models.summarizers if self._retry else ()):
            finished = self._search(sample, sources, prefix_tokens, **kwargs)
            self._try_again(sample, finished, prefix_tokens, **kwargs)
        return finished

    def best_for(self, sources: Sequence[Tensor], texts: Sequence[str] = ()) -> list[Hypothesis]:
        """`texts` are the whole documents, of which `sources` may be only the beginnings."""
        padded = torch.nn.utils.rnn.pad_sequence(list(sources), True, self.pad)
        sample = {"net_input": {"src_tokens": padded.to(self.models.device)}, "documents": texts}
        return [hypotheses[0] for hypotheses in self.generate(None, sample)]

    def finalize_hypos(
        self,
        step: int,
        bbsz_idx: Tensor,
        eos_scores: Tensor,
        tokens: Tensor,
        scores: Tensor,
        finalized: Any,
        finished: Any,
        beam_size: int,
        attn: Tensor | None,
        *rest: Any,
    ) -> Any:
        # The trace rides in the place of attention, which fairseq hands to each hypothesis.
        traces = scores.new_zeros(len(tokens), len(TRACE_FIELDS), step + 2)
        ends = torch.full_like(bbsz_idx, self.eos)
        traces[bbsz_idx, :, 1:] = self.model.batch.trace_ending_in(bbsz_idx, ends)
        return super().finalize_hypos(
            step,
            bbsz_idx,
            eos_scores,
            tokens,
            scores,
            finalized,
            finished,
            beam_size,
            traces,
            *rest,
        )

    def _search(
        self,
        sample: dict[str, Any],
        sources: Sequence[Tensor],
        prefix_tokens: Tensor | None,
        **kwargs: Any,
    ) -> list[list[Hypothesis]]:
        fitted, truncated = zip(*map(self.models.fit_source, sources), strict=True)
        texts = sample["documents"]
        self.model.batch = FusedBatch(self.models, self._objective, fitted, texts, self.beam_size)
        release_freed_heap()
        try:
            finished: list[list[Hypothesis]] = self._generate(sample, prefix_tokens, **kwargs)
        finally:
            del self.model.batch
            release_freed_heap()
        for hypotheses, was_cut, text in zip(finished, truncated, texts, strict=True):
            for hypothesis in hypotheses:
                trace = hypothesis["attention"][:, int(self.models.card.target_bos) :]
                hypothesis["trace"] = dict(zip(TRACE_FIELDS, trace, strict=True))
                hypothesis.update(attention=torch.empty(0), truncated=was_cut)
            if self._review and hypotheses:
                self._review(text, hypotheses)
        return finished

    def _try_again(
        self,
        sample: dict[str, Any],
        finished: list[list[Hypothesis]],
        prefix_tokens: Tensor | None,
        constraints: Tensor | None = None,
        **kwargs: Any,
    ) -> None:
        if self._retry is None or self._review is None:
            return
        rows = [row for row, ranked in enumerate(finished) if self._review.is_risky(ranked)]
        if not rows:
            return
        prefix, needed = (None if x is None else x[rows] for x in (prefix_tokens, constraints))
        again = self._retry.generate(None, some(sample, rows), prefix, constraints=needed, **kwargs)
        for row, ranked in zip(rows, again, strict=True):
            if ranked and ranked[0]["risk"] < finished[row][0]["risk"]:
                finished[row] = ranked

    def _after_bos(self, prefix: Tensor | None, documents: int) -> Tensor:
        bos = torch.full((documents, 1), self.tgt_dict.bos(), device=self.models.device)
        if prefix is None:
            return bos
        return prefix if torch.equal(prefix[:, :1], bos) else torch.cat([bos, prefix], dim=1)
