"""CPMI inside fairseq's own search."""

import re
from collections.abc import Sequence
from typing import Any

import torch
from fairseq import search
from fairseq.sequence_generator import SequenceGenerator
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from cpmi_fairseq.checkpoints.source_format import ModelInput
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.memory import release_freed_heap
from cpmi_fairseq.core.settings import Settings
from cpmi_fairseq.decoding.beam_step import ShortlistBeamSearch
from cpmi_fairseq.decoding.fused import FusedBatch, FusedModel
from cpmi_fairseq.decoding.limits import Limits
from cpmi_fairseq.decoding.models import Models
from cpmi_fairseq.decoding.reasoning import drop_reasoning
from cpmi_fairseq.decoding.requests import Request, flexible_request
from cpmi_fairseq.decoding.samples import TRACE_FIELDS, Hypothesis, unpadded
from cpmi_fairseq.decoding.scorer import CpmiScorer, source_of
from cpmi_fairseq.engine.devices import without_cudnn_attention
from cpmi_fairseq.rule.objective import Objective
from cpmi_fairseq.text.cohesion import is_finished
from cpmi_fairseq.text.segments import cut_at_sentences

_NO_TOKEN_LEFT = (
    "no token is left to choose before the minimum length; lower it, or block fewer repeats"
)


class CpmiGenerator(SequenceGenerator):
    """Takes SequenceGenerator's options; lengths do not count the model's forced tokens.

    With `text_only`, neither <unk> nor a stray <s> is ever chosen. With `flexible_min_len`, the
    minimum is the model's own, and gives way to a short source.
    """

    min_len: int
    max_len_a: float
    max_len_b: int

    def __init__(
        self,
        models: Models,
        objective: Objective,
        text_only: bool = False,
        flexible_min_len: bool = False,
        **options: Any,
    ) -> None:
        dictionary = models.dictionary
        strategy = options.pop("search_strategy", None)
        if strategy is None or type(strategy) is search.BeamSearch:
            strategy = ShortlistBeamSearch(dictionary)
        banned = [*models.vocabulary.banned, *([dictionary.unk()] if text_only else [])]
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
        if self.repeat_ngram_blocker is not None:
            # A prefix stands even if it repeats itself.
            self.repeat_ngram_blocker.register_forward_hook(
                lambda _, inputs, scores: fused.limits.force(inputs[-1], scores)
            )
        self.models = models
        self._lengths = self.min_len, self.max_len_a, self.max_len_b
        self._flexible_min_len = flexible_min_len
        self.scorer = CpmiScorer(models, objective)
        self._objective = objective

    def request(self, source: ModelInput, padded_length: int = 0) -> Request:
        """What to write for a source. fairseq's `max_len_a` counts a batch's `padded_length`."""
        min_len, slope, max_len = self._lengths
        max_len = padded_length if self.match_source_len else int(slope * padded_length + max_len)
        max_len = min(max_len, self.models.max_summary_tokens)
        if min_len > max_len:
            raise CpmiError(f"min_len is {min_len}, over max_len, which is {max_len}")
        if not self._flexible_min_len:
            return Request(source, min_len, max_len)
        own = self.models.card.generation
        if min_len == min(own.get("min_len", 0), max_len):
            min_len = own["min_len"]
        return flexible_request(source, min_len, max_len, own.get("max_len", Settings.max_len))

    def write(self, requests: Sequence[Request]) -> list[list[Hypothesis]]:
        """For each request, its hypotheses with the best first."""
        sources = [torch.tensor(request.source.tokens) for request in requests]
        padded = pad_sequence(sources, True, self.pad).to(self.models.device)
        return self._write(requests, {"net_input": {"src_tokens": padded}})

    def generate(
        self,
        models: Any,
        sample: dict[str, Any],
        prefix_tokens: Tensor | None = None,
        **kwargs: Any,
    ) -> list[list[Hypothesis]]:
        """fairseq's entry point. `models` is ignored, as in SequenceGenerator."""
        padded = sample["net_input"]["src_tokens"]
        requests = [
            self.request(source_of(self.models, tokens), padded.size(1))
            for tokens in unpadded(padded, self.pad)
        ]
        return self._write(requests, sample, self._after_forced(prefix_tokens), **kwargs)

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
        """As fairseq's, and each new hypothesis gets its trace and its real stop token."""
        batch, markers = self.model.batch, len(self.models.forced)
        live = [document for document, is_done in enumerate(finished) if not is_done]
        new_from = {document: len(finalized[document]) for document in live}
        done = super().finalize_hypos(
            step, bbsz_idx, eos_scores, tokens, scores, finalized, finished, beam_size, attn, *rest
        )
        stops = batch.best_stops[bbsz_idx]
        traces = batch.trace_ending_in(bbsz_idx, stops)
        was_cut = step >= self.model.limits.last_step[bbsz_idx]
        if was_cut.any():
            was_cut &= ~batch.wants_to_stop(bbsz_idx)
        for row, stop, trace, cut in zip(bbsz_idx.tolist(), stops, traces, was_cut, strict=True):
            document = live[row // beam_size]
            for hypothesis in finalized[document][new_from[document] :][:1]:
                hypothesis["tokens"][-1] = stop
                hypothesis["trace"] = dict(zip(TRACE_FIELDS, trace[:, markers:], strict=True))
                hypothesis["unfinished"] = bool(cut)
            new_from[document] += 1
        return done

    def is_finished(self, step: int, document: int, max_len: int, found: int, beam: int) -> bool:
        """As fairseq's, and also when the document's own limits have stopped all of its beams."""
        stopped = self.model.limits.must_stop[document * beam : (document + 1) * beam].all()
        return super().is_finished(step, document, max_len, found, beam) or bool(stopped)

    @torch.no_grad()
    @without_cudnn_attention()
    def _write(
        self,
        requests: Sequence[Request],
        sample: dict[str, Any],
        prefix_tokens: Tensor | None = None,
        **kwargs: Any,
    ) -> list[list[Hypothesis]]:
        finished = self._search(requests, sample, prefix_tokens, **kwargs)
        for request, hypotheses in zip(requests, finished, strict=True):
            self._complete(request, hypotheses)
        return finished

    def _search(
        self,
        requests: Sequence[Request],
        sample: dict[str, Any],
        prefix_tokens: Tensor | None,
        **kwargs: Any,
    ) -> list[list[Hypothesis]]:
        models, markers = self.models, len(self.models.forced)
        sources = [torch.tensor(each.source.tokens, device=models.device) for each in requests]
        texts = [request.source.text for request in requests]
        self.min_len = markers + min(request.min_len for request in requests)
        self.max_len_a, self.max_len_b = 0, markers + max(request.max_len for request in requests)
        self.model.limits = Limits(models, requests, self.beam_size)
        self.model.batch = FusedBatch(models, self._objective, sources, texts, self.beam_size)
        release_freed_heap()
        try:
            finished: list[list[Hypothesis]] = self._generate(sample, prefix_tokens, **kwargs)
        except AssertionError as error:
            # fairseq asserts that the last step is not reached with a document still unfinished.
            if not re.fullmatch(r"\d+ < \d+", str(error)):
                raise
            raise CpmiError(_NO_TOKEN_LEFT) from None
        finally:
            del self.model.batch
            release_freed_heap()
        return finished

    def _complete(self, request: Request, ranked: list[Hypothesis]) -> None:
        drop_reasoning(self.scorer, request, ranked)
        if request.is_short and ranked:
            self._end_at_a_sentence(request, ranked)
        for hypothesis in ranked:
            hypothesis["truncated"] = request.source.truncated
            hypothesis["warnings"] = request.source.warnings

    def _end_at_a_sentence(self, request: Request, ranked: list[Hypothesis]) -> None:
        """Where only the source's length stopped the model, drop the sentence that it had begun."""
        text_of, best = self.models.vocabulary.text, ranked[0]
        if not best["unfinished"]:
            return
        tokens = best["tokens"].tolist()[len(self.models.forced) : -1]
        sentences = cut_at_sentences(text_of(tokens))
        if is_finished(text_of(tokens)):
            best["unfinished"] = False
        elif len(sentences) > 1:
            wanted = " ".join(sentences[:-1]).split()
            ends = (n for n in range(len(tokens)) if text_of(tokens[:n]).split() == wanted)
            end = next(ends, 0)
            if end > len(request.prefix):
                ranked[0] = self.scorer.as_generated(request.source, tokens[:end])
        else:
            ranked.sort(key=lambda hypothesis: hypothesis["unfinished"])

    def _after_forced(self, prefix: Tensor | None) -> Tensor | None:
        if prefix is None:
            return None
        forced = prefix.new_tensor(self.models.forced).expand(len(prefix), -1)
        has_them = torch.equal(prefix[:, : forced.size(1)], forced)
        return prefix if has_them else torch.cat([forced, prefix], dim=1)
