"""From loaded models and settings to a generator or a scorer. Every door comes through here."""

import dataclasses
from functools import cache, cached_property, partial
from typing import Any

from torch import Tensor

from cpmi_fairseq.checkpoints.spelling import Spelling
from cpmi_fairseq.core.settings import SELF, Settings
from cpmi_fairseq.decoding.generator import CpmiGenerator
from cpmi_fairseq.decoding.models import Models
from cpmi_fairseq.decoding.review import Reviewer
from cpmi_fairseq.decoding.scorer import CpmiScorer
from cpmi_fairseq.detection.risk import load_risk
from cpmi_fairseq.rule.keywords import keywords, lm_prompt
from cpmi_fairseq.rule.objective import Objective
from cpmi_fairseq.rule.penalties import Penalties, TokenWords
from cpmi_fairseq.rule.priors import LanguageModelPrior, Prior, SourcelessPrior


class Assembly:
    """`models` has no prior: set `lm` before asking for settings that need one."""

    lm: LanguageModelPrior | None = None

    def __init__(self, models: Models, reads: Spelling, writes: Spelling, precision: str) -> None:
        self.models = models
        self.reads = reads
        self.writes = writes
        self.load_risk = cache(partial(load_risk, precision=precision, device=models.device))

    def generator(self, settings: Settings, **options: Any) -> CpmiGenerator:
        """`options` are those of CpmiGenerator, and of fairseq's SequenceGenerator."""
        objective = Objective.of(settings, options.get("temperature", 1.0))
        models = self._models(settings, with_prior=settings.uses_prior)
        retry = self.generator(settings.second_try, **options) if settings.retry_penalty else None
        reviewer = self._reviewer(settings)
        return CpmiGenerator(models, objective, review=reviewer, retry=retry, **options)

    def scorer(self, settings: Settings, temperature: float = 1.0) -> CpmiScorer:
        models = self._models(settings, with_prior=True)
        return CpmiScorer(models, Objective.of(settings, temperature), self._reviewer(settings))

    def _models(self, settings: Settings, with_prior: bool) -> Models:
        penalties = None
        if settings.name_penalty or settings.word_penalty:
            penalties = Penalties(self._token_words, settings.name_penalty, settings.word_penalty)
        prior = self._prior(settings) if with_prior else None
        return dataclasses.replace(self.models, prior=prior, penalties=penalties, reads=self.reads)

    def _prior(self, settings: Settings) -> Prior | None:
        size = settings.keyword_tokens
        if settings.prior == SELF:
            return SourcelessPrior(self.models.summarizers, partial(self._stand_in, size=size))
        if self.lm is None or not size:
            return self.lm
        prompt = partial(lm_prompt, reads=self.reads, writes=self.writes, size=size)
        return dataclasses.replace(self.lm, prompt=prompt, prompt_tokens=size + 1)

    def _stand_in(self, source: Tensor, size: int) -> Tensor:
        tokens = [*keywords(source, self.reads, size), self.reads.dictionary.eos()]
        return self.models.fit_source(source.new_tensor(tokens))[0]

    def _reviewer(self, settings: Settings) -> Reviewer:
        return Reviewer(self.load_risk(settings.risk_model), self.writes, settings)

    @cached_property
    def _token_words(self) -> TokenWords:
        return TokenWords(self.writes.surfaces)
