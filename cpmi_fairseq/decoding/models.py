"""The models behind one generator or scorer, with the summarizer's conventions."""

import dataclasses
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any

import torch
from torch import Tensor

from cpmi_fairseq.checkpoints.card import ModelCard
from cpmi_fairseq.checkpoints.source_format import ModelInput, SourceFormat, filled
from cpmi_fairseq.checkpoints.spelling import DictionaryVocabulary
from cpmi_fairseq.checkpoints.vocabulary import Vocabulary
from cpmi_fairseq.core.settings import SELF, Settings
from cpmi_fairseq.engine.stepper import Stepper
from cpmi_fairseq.rule.keywords import keywords, lm_prompt
from cpmi_fairseq.rule.penalties import Penalties, TokenWords
from cpmi_fairseq.rule.priors import LanguageModelPrior, Prior, SourcelessPrior
from cpmi_fairseq.rule.repetition import RepetitionPenalty


@dataclass(frozen=True)
class Models:
    """A fairseq model needs only its `dictionary`; the fields after `penalties` follow from it."""

    summarizers: Sequence[Stepper]
    # A fairseq Dictionary, or a SearchDictionary that stands in for one.
    dictionary: Any
    card: ModelCard
    prior: Prior | None = None
    penalties: Penalties | None = None
    # The source's vocabulary, where it is not the summary's.
    reads: Vocabulary | None = None
    vocabulary: Vocabulary = None  # type: ignore[assignment]
    source_format: SourceFormat = None  # type: ignore[assignment]
    # A causal model's prompt and summary share its positions.
    is_causal: bool = False
    # What decides an adapted model's results beyond its files and Settings.
    conventions: Mapping[str, Any] = dataclasses.field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.vocabulary is None:
            object.__setattr__(self, "vocabulary", DictionaryVocabulary(self.dictionary, None))
        if self.source_format is None:
            object.__setattr__(self, "source_format", self._fairseq_format())

    def with_rule(
        self, settings: Settings, lm: LanguageModelPrior | None, with_prior: bool
    ) -> "Models":
        """These models with the source format, the penalties and the prior of `settings`."""
        limit = min(self.max_source_tokens, settings.max_source_tokens or sys.maxsize)
        if self.is_causal:
            positions = min(stepper.max_target_tokens for stepper in self.summarizers)
            limit = min(limit, positions - min(settings.max_len, self.max_summary_tokens))
        source_format = self.source_format.with_prompt(settings.prompt, limit)
        penalties = None
        if settings.name_penalty or settings.word_penalty:
            words = _token_words(self.vocabulary)
            penalties = Penalties(words, settings.name_penalty, settings.word_penalty)
        prior = self._prior(settings, lm, source_format) if with_prior else None
        return dataclasses.replace(
            self, prior=prior, penalties=penalties, source_format=source_format
        )

    @property
    def device(self) -> torch.device:
        return self.summarizers[0].device

    @cached_property
    def forced(self) -> list[int]:
        """The tokens that start every summary. They are no choice, and score 0."""
        return [self.dictionary.bos()] if self.card.target_bos else self.card.forced

    @property
    def may_start_with_bos(self) -> bool:
        """A BART may write <s> unforced. A model that was trained here without it may not."""
        is_trained_here = self.card.tokenizer not in (None, "transformers")
        return self.card.target_bos or self.card.source_bos or not is_trained_here

    @cached_property
    def banned_first(self) -> list[int]:
        """The vocabulary's banned tokens, but for an <s> that an encoder-decoder may start with."""
        may_open = not (self.is_causal or self.forced)
        return [t for t in self.vocabulary.banned if not (may_open and t == self.vocabulary.bos)]

    @property
    def max_source_tokens(self) -> int:
        limit = min(stepper.max_source_tokens for stepper in self.summarizers)
        return min(limit, self.card.max_source_tokens or limit)

    @property
    def max_summary_tokens(self) -> int:
        """Without markers. A causal model keeps at least half of its positions for the prompt."""
        limits = [each.max_target_tokens // (1 + self.is_causal) for each in self.summarizers]
        if self.prior:
            limits += [s.max_target_tokens - self.prior.prompt_tokens for s in self.prior.steppers]
        return min(limits) - 1 - len(self.forced)

    @property
    def pads_sources(self) -> bool:
        """Whether each source of a batch takes the memory of the longest. A plain stepper's do."""
        return any(getattr(each, "pads_sources", True) for each in self.summarizers)

    def room_after(self, source: ModelInput) -> int:
        """The most tokens that a summary of `source` can have."""
        if not self.is_causal:
            return self.max_summary_tokens
        positions = min(stepper.max_target_tokens for stepper in self.summarizers)
        return min(self.max_summary_tokens, positions - len(source.tokens))

    def text_of(self, source: Tensor) -> str:
        return (self.reads or self.vocabulary).text(source.tolist())

    def encode_summary(self, text: str) -> list[int]:
        """The tokens that the model would write for `text`, without markers."""
        return self.vocabulary.encode(self.source_format.summary_lead + text) if text else []

    def answer_in(self, written: list[int], document: str) -> list[int] | None:
        """The tokens of the answer alone, if a thinking model also reasoned in `written`."""
        return self.vocabulary.without_reasoning(written, document) if self.is_causal else None

    def repetition(self, sources: Sequence[Tensor], beam: int) -> RepetitionPenalty | None:
        """The model's own repetition penalty for a batch, if it has one."""
        if self.card.repetition_penalty == 1:
            return None
        start = getattr(self.summarizers[0], "start_token", None)
        starts = [sources[0].new_tensor([self.dictionary.eos() if start is None else start])]
        contexts = sources if self.is_causal else starts * len(sources)
        return RepetitionPenalty(self.card.repetition_penalty, contexts, beam)

    def fit_source(self, source: Tensor) -> tuple[Tensor, bool]:
        """A fairseq source that ends in </s>, as the summarizer expects it, and if it was cut."""
        if self.card.source_bos and source[0] != self.dictionary.bos():
            source = torch.cat([source.new_tensor([self.dictionary.bos()]), source])
        limit = self.max_source_tokens
        if len(source) <= limit:
            return source, False
        return torch.cat([source[: limit - 1], source[-1:]]), True

    def bytes_needed(self, source_tokens: int, beam: int, max_len: int) -> int:
        needs = [each.bytes_needed(source_tokens, beam, max_len) for each in self.summarizers]
        if self.prior:
            needs += [each.bytes_needed(0, beam, max_len) for each in self.prior.steppers]
        return sum(needs) + (3 + bool(self.penalties)) * beam * self.vocabulary.size * 4

    def _fairseq_format(self) -> SourceFormat:
        vocabulary = self.reads or self.vocabulary
        opening = [self.dictionary.bos()] if self.card.source_bos else []

        def tokenize(prompt: str, document: str) -> list[int]:
            return [*opening, *vocabulary.encode(filled(prompt, document)), vocabulary.stops[0]]

        return SourceFormat(vocabulary, tokenize, self.max_source_tokens)

    def _prior(
        self, settings: Settings, lm: LanguageModelPrior | None, source_format: SourceFormat
    ) -> Prior | None:
        size, vocabulary = settings.keyword_tokens, source_format.vocabulary

        def document(source: Tensor) -> Tensor:
            return source.new_tensor(source_format.document_in(source.tolist()))

        def without_source(source: Tensor) -> Tensor:
            kept = keywords(document(source), vocabulary, size) if size else []
            return source.new_tensor(source_format.around(kept))

        if settings.prior == SELF:
            return SourcelessPrior(self.summarizers, without_source)
        if lm is None or not size:
            return lm
        prompt = partial(lm_prompt, reads=vocabulary, writes=self.vocabulary, size=size)
        return dataclasses.replace(
            lm, prompt=lambda source: prompt(document(source)), prompt_tokens=size + 1
        )


@dataclass(frozen=True)
class SearchDictionary:
    """What fairseq's search asks of a dictionary, for a vocabulary that is not fairseq's.

    The search never writes its padding, so that is one id past the model's own.
    """

    vocabulary: Vocabulary

    def __len__(self) -> int:
        return self.vocabulary.size + 1

    def pad(self) -> int:
        return self.vocabulary.size

    def eos(self) -> int:
        return self.vocabulary.stops[0]

    unk = bos = pad


@lru_cache(maxsize=2)
def _token_words(vocabulary: Vocabulary) -> TokenWords:
    return TokenWords(vocabulary.surfaces)
