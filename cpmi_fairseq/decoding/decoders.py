"""From loaded models and settings to a generator or a scorer. Every door comes through here."""

from functools import reduce
from pathlib import Path
from typing import Any

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.presets import KNOWN_RULES
from cpmi_fairseq.core.settings import (
    AUTO,
    DEFAULT_LM,
    SCORING,
    SELF,
    Settings,
)
from cpmi_fairseq.decoding.generator import CpmiGenerator
from cpmi_fairseq.decoding.loading import Origin, Runtime, load_lm, load_summarizer
from cpmi_fairseq.decoding.models import Models
from cpmi_fairseq.decoding.scorer import CpmiScorer
from cpmi_fairseq.engine.devices import pick_device
from cpmi_fairseq.rule.objective import Objective
from cpmi_fairseq.rule.priors import LanguageModelPrior


class Decoders:
    """`models` has no prior. The language model loads when settings first need it."""

    lm: LanguageModelPrior | None = None
    # Stands in where a fairseq language model's own dictionary cannot be found.
    lm_dictionary: Path | None = None

    def __init__(self, models: Models, origin: Origin, runtime: Runtime, lm: str | None) -> None:
        self.models = models
        self.runtime = runtime
        self._origin = origin
        self._lm_was_named = lm != AUTO
        self._lm_name = lm if lm != AUTO else DEFAULT_LM if models.vocabulary.is_gpt2 else SELF
        self._lm_origin: Origin | None = None

    @classmethod
    def load(
        cls,
        model: str,
        lm: str | None,
        precision: str,
        device: str | None,
        tuned: bool,
        revision: str | None,
        bos: bool | None,
    ) -> "Decoders":
        runtime = Runtime(precision, pick_device(device, precision), tuned)
        return cls(*load_summarizer(model, runtime, revision, bos), runtime, lm)

    @property
    def known_rule(self) -> dict[str, Any] | None:
        """The λ and τ that are known to suit the model: those that it stores, or that we ship."""
        own = {name: self.models.card.settings.get(name) for name in ("lambda", "tau")}
        known = KNOWN_RULES.get(self._origin.name) if None in own.values() else own
        return known if self._lm_name else None

    def settings(self, *changes: dict[str, Any], start: Settings | None = None) -> Settings:
        """`start`, by default the model's own settings, with each of `changes` in turn."""
        start = start or Settings().updated(self.models.card.settings)
        settings = reduce(Settings.updated, changes, start)
        return settings.updated({"prior": SELF}) if self._lm_name == SELF else settings

    def describe(self, settings: Settings, scoring: bool = False) -> dict[str, Any]:
        """All that decides a result, as records store it."""
        models = self._with_rule(settings, scoring)
        description = {"command": "score" if scoring else "summarize"}
        description |= self._origin.to_json("model")
        if isinstance(models.prior, LanguageModelPrior) and self._lm_origin:
            description |= self._lm_origin.to_json("lm")
        values = settings.to_json(*SCORING) if scoring else settings.to_json()
        if not scoring and settings.max_len > models.max_summary_tokens:
            values |= {"max_len": models.max_summary_tokens, "max_len_asked": settings.max_len}
        return {**description, "precision": self.runtime.precision, **values}

    def generator(self, settings: Settings, **options: Any) -> CpmiGenerator:
        """`options` are those of CpmiGenerator, and of fairseq's SequenceGenerator."""
        objective = Objective.of(settings, options.get("temperature", 1.0))
        return CpmiGenerator(self._with_rule(settings), objective, **options)

    def text_generator(self, settings: Settings) -> CpmiGenerator:
        """The generator whose search also follows `settings`, and that writes only text."""
        return self.generator(
            settings,
            text_only=True,
            beam_size=settings.beam,
            min_len=settings.min_len,
            flexible_min_len=settings.flexible_min_len,
            max_len_b=settings.max_len,
            len_penalty=settings.length_penalty,
            no_repeat_ngram_size=settings.no_repeat_ngram_size,
        )

    def scorer(self, settings: Settings, temperature: float = 1.0) -> CpmiScorer:
        models = self._with_rule(settings, scoring=True)
        return CpmiScorer(models, Objective.of(settings, temperature))

    def _with_rule(self, settings: Settings, scoring: bool = False) -> Models:
        # A scorer also reports a prior that has no weight, if the user named one.
        is_named = settings.prior == SELF or (self._lm_was_named and self._lm_name is not None)
        with_prior = settings.uses_prior or (scoring and is_named)
        if with_prior and settings.prior != SELF and self.lm is None:
            if self._lm_name is None:
                raise CpmiError("lambda is above 0, which needs a language model")
            self.lm, self._lm_origin = load_lm(
                self._lm_name, self.models, self._origin, self.runtime, self.lm_dictionary
            )
        return self.models.with_rule(settings, self.lm, with_prior)
