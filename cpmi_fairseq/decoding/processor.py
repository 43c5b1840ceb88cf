"""The rule as a logits processor for transformers' `generate`. It imports no fairseq."""

import math
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from cpmi_fairseq.checkpoints import hub
from cpmi_fairseq.core.documents import check_text
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.presets import preset_changes
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.core.settings import AUTO, DEFAULT_LM, PENALTY, PRIOR, SELF, SOURCE, Settings
from cpmi_fairseq.core.version import VERSION
from cpmi_fairseq.decoding.adapting import adapted_models, adapted_prior
from cpmi_fairseq.decoding.samples import record_of
from cpmi_fairseq.decoding.scorer import CpmiScorer
from cpmi_fairseq.engine.stepper import Decoding
from cpmi_fairseq.rule.objective import Objective
from cpmi_fairseq.rule.penalties import PenalizedBatch

# Our names for the settings of the search, and those of `generate`.
_GENERATE_OPTIONS = {
    "beam": "num_beams",
    "min_len": "min_new_tokens",
    "max_len": "max_new_tokens",
    "no_repeat_ngram_size": "no_repeat_ngram_size",
    "length_penalty": "length_penalty",
}
_ONE_PASS_A_STEP = (
    "the processor needs one pass of its own model for each step, so it cannot be used with "
    "assisted decoding, prompt lookup, guidance_scale or another model's generate"
)
# These act on finished summaries, which a processor never sees.
_AFTER_THE_SEARCH = ("risk_model", "review_above", "verify", "whole")


class CpmiLogitsProcessor(transformers.LogitsProcessor):
    """Applies the rule to one batch of `documents`, in greedy search, sampling or beam search.

    The keywords are those of `Summarizer.load`. `lm` may also be a loaded causal model that uses
    `tokenizer`. `inputs` holds the documents as `cpmi summarize` would pass them::

        rule = CpmiLogitsProcessor(model, tokenizer, documents, lm="self", lambda_=0.3, tau=2.0)
        sequences = model.generate(**rule.inputs, logits_processor=[rule], max_new_tokens=60)
        records = rule.trace(sequences)
    """

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        documents: str | Iterable[str],
        *,
        lm: Any = AUTO,
        preset: str | Path | None = None,
        **settings: Any,
    ) -> None:
        # PEFT's wrapper hands `generate` to the model inside it.
        model = model.get_base_model() if hasattr(model, "get_base_model") else model
        models = adapted_models(model, tokenizer, model.name_or_path)
        if lm == AUTO:
            lm = DEFAULT_LM if models.vocabulary.is_gpt2 else SELF
        changes = [preset_changes(preset), settings, {"prior": SELF if lm == SELF else None}]
        self.settings = Settings().updated(models.card.settings)
        for change in changes:
            self.settings = self.settings.updated(change)
        _refuse_steps_after_the_search(self.settings)
        prior = self._language_model(lm, models, tokenizer) if self.settings.uses_lm else None
        self._models = models.with_rule(self.settings, prior, self.settings.uses_prior)
        self._tokenizer = tokenizer
        self._objective = Objective.of(self.settings)
        texts = [documents] if isinstance(documents, str) else documents
        wrap = self._models.source_format.wrap
        self._sources = [wrap(check_text(text, f"document {n}")) for n, text in enumerate(texts)]
        if not self._sources:
            raise CpmiError("the processor needs at least one document")
        given = {name for change in changes for name, value in change.items() if value is not None}
        # `generate` would count a causal model's prompt, and so forbid copying from the document.
        blocked = self.settings.no_repeat_ngram_size if models.is_causal else 0
        self._blocker = transformers.NoRepeatNGramLogitsProcessor(blocked) if blocked else None
        self.inputs = self._inputs(tokenizer.pad_token_id, given)
        self._last_ids: Tensor | None = None
        self._start = 0
        self._prior: Decoding | None = None
        self._penalties: PenalizedBatch | None = None
        # H comes from the model's own logits: `generate` masks some before a processor sees them.
        self._passes = _Passes()
        hook = model.register_forward_hook(self._passes)
        weakref.finalize(self, hook.remove)

    @torch.no_grad()
    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        try:
            return self._applied(input_ids, scores)
        finally:
            self._passes.clear()

    def trace(self, sequences: Any) -> list[Record]:
        """A record with the per-token fields for each sequence that `generate` just returned."""
        sequences = getattr(sequences, "sequences", sequences)
        vocabulary, scorer = self._models.vocabulary, CpmiScorer(self._models, self._objective)
        described = self.settings.to_json(PRIOR, PENALTY, SOURCE)
        records = []
        for row, written in enumerate(sequences[:, self._start :].tolist()):
            index = row // (len(sequences) // len(self._sources))
            ends = [place for place, token in enumerate(written) if token in vocabulary.stops]
            tokens = written[: ends[0] + 1] if ends else [*written, scorer.eos]
            answer = self._models.answer_in(tokens[:-1], self._sources[index].text)
            tokens = tokens if answer is None else [*answer, tokens[-1]]
            scored = scorer.hypothesis(self._sources[index], tokens)
            scored["unfinished"] = not ends
            fields = {"id": str(index), "index": index, "document": self._sources[index].text}
            records.append(
                record_of(scored, vocabulary, **fields, settings=described, cpmi_version=VERSION)
            )
        self._last_ids = None
        return records

    def _applied(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        models, logits = self._models, self._passes.logits
        if logits is None or logits.shape != scores.shape:
            raise CpmiError(_ONE_PASS_A_STEP)
        if self._follow(input_ids) and self._passes.count > 1:
            raise CpmiError(_ONE_PASS_A_STEP)
        written = input_ids[:, self._start :]
        tokens = torch.nn.functional.pad(written, (1, 0), value=models.vocabulary.stops[0])
        # A row with one token left, such as a forced end, is no choice.
        has_choice = scores.isfinite().sum(dim=1, keepdim=True) > 1
        if written.size(1) < len(models.forced):
            only = torch.full_like(scores, -math.inf)
            only[:, models.forced[written.size(1)]] = 0
            return torch.where(has_choice, only, scores)

        def prior(rows: Tensor) -> Tensor:
            assert self._prior is not None
            return self._prior.step(tokens, rows)

        penalty = self._penalties.step(tokens) if self._penalties else None
        step = self._objective([logits], prior, penalty)
        change = torch.zeros_like(scores).index_add_(0, step.gated.nonzero()[:, 0], step.bonus)
        if step.penalty is not None:
            change -= step.penalty
        change[:, models.vocabulary.banned if written.size(1) else models.banned_first] = -math.inf
        if self._blocker is not None:
            change = self._blocker(tokens, change)
        return torch.where(has_choice, scores + change, scores)

    def _follow(self, input_ids: Tensor) -> bool:
        """Reorder the prior's cache as `generate` has reordered its beams, or else begin anew.

        Returns whether this step continues the last one.
        """
        documents, last = len(self._sources), self._last_ids
        if len(input_ids) % documents:
            raise CpmiError(f"generate has {len(input_ids)} rows for {documents} documents")
        beam, self._last_ids = len(input_ids) // documents, input_ids.clone()
        if last is not None and last.shape == input_ids[:, :-1].shape:
            now, before = (ids.view(documents, beam, -1) for ids in (self._last_ids, last))
            continues = (now[:, :, None, :-1] == before[:, None]).all(dim=3)
            if continues.any(dim=2).all():
                first_rows = beam * torch.arange(documents, device=input_ids.device)[:, None]
                parents = (first_rows + continues.byte().argmax(dim=2)).flatten()
                for part in (self._prior, self._penalties):
                    if part is not None:
                        part.reorder(parents)
                return True
        models = self._models
        self._require_closed_thought(input_ids)
        self._start = input_ids.size(1) if models.is_causal else 1
        sources = [input_ids.new_tensor(source.tokens) for source in self._sources]
        texts = [source.text for source in self._sources]
        self._prior = models.prior.start(sources, beam) if models.prior else None
        self._penalties = models.penalties.start(texts, beam) if models.penalties else None
        return False

    def _require_closed_thought(self, input_ids: Tensor) -> None:
        empty = self._models.source_format.empty_thought
        ends = self._tokenizer.decode(input_ids[:, -len(empty) :]) if empty else []
        if not all(end.rstrip().endswith(empty.rstrip()) for end in ends):
            raise CpmiError(
                f"this model would reason before it summarizes; pass the processor's `inputs`, "
                f"or end yours in {empty!r}"
            )

    def _inputs(self, pad: int | None, given: set[str]) -> dict[str, Any]:
        models = self._models
        rows = [torch.tensor(source.tokens, device=models.device) for source in self._sources]
        side = "left" if models.is_causal else "right"
        pad = models.vocabulary.stops[0] if pad is None else pad
        options = {
            theirs: getattr(self.settings, ours) + len(models.forced) * ours.endswith("_len")
            for ours, theirs in _GENERATE_OPTIONS.items()
            if ours in given
        }
        if self._blocker is not None:
            options["no_repeat_ngram_size"] = 0
        return {
            "input_ids": pad_sequence(rows, True, pad, side),
            "attention_mask": pad_sequence([torch.ones_like(row) for row in rows], True, 0, side),
            **options,
        }

    @staticmethod
    def _language_model(lm: Any, models: Any, tokenizer: Any) -> Any:
        if lm is None:
            raise CpmiError("lambda is above 0, which needs a language model")
        if isinstance(lm, str | Path):
            lm, tokenizer = hub.load_generative(str(lm), None)
            lm.to(models.device)
        elif abs(lm.get_output_embeddings().weight.size(0) / models.vocabulary.size - 1) > 0.01:
            raise CpmiError(f"{lm.name_or_path}: does not have the summarizer's vocabulary")
        return adapted_prior(lm, tokenizer, lm.name_or_path, models)


class _Passes:
    """A forward hook that counts the model's passes, and keeps the last one's logits."""

    count = 0
    logits: Tensor | None = None

    def __call__(self, module: Any, inputs: Any, output: Any) -> None:
        if getattr(output, "logits", None) is not None:
            self.count += 1
            self.logits = output.logits[:, -1].detach().to(torch.float32, copy=True)

    def clear(self) -> None:
        self.count, self.logits = 0, None


def _refuse_steps_after_the_search(settings: Settings) -> None:
    asked = [n for n in _AFTER_THE_SEARCH if getattr(settings, n) != getattr(Settings, n)]
    if asked:
        raise CpmiError(f"{asked[0]} acts on finished summaries, so it needs Summarizer")
