"""The flags that `--task cpmi` adds, and the settings that they come to."""

import sys
from dataclasses import dataclass, field
from typing import Any, Optional

from fairseq.dataclass import ChoiceEnum
from fairseq.dataclass.configs import GenerationConfig
from fairseq.tasks.translation import TranslationConfig

from cpmi_fairseq.checkpoints.card import ModelCard
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.presets import preset_changes
from cpmi_fairseq.core.settings import (
    FIELDS,
    PENALTY,
    PRECISIONS,
    PRIOR,
    RISK,
    SELF,
    Settings,
    fields_in,
)

# ruff: noqa: UP045, RUF009
# fairseq and omegaconf 2.0 understand Optional[X], but not X | None.

# Our names for the settings of the search, and fairseq's.
SEARCH_OPTIONS = {
    "beam": "beam",
    "min_len": "min_len",
    "max_len": "max_len_b",
    "no_repeat_ngram_size": "no_repeat_ngram_size",
    "length_penalty": "lenpen",
}

_Precision: Any = ChoiceEnum(list(PRECISIONS))


def _flag(help_text: str, default: Any = None) -> Any:
    return field(default=default, metadata={"help": help_text})


def _flag_for(setting: str) -> Any:
    return _flag(FIELDS[setting].metadata["help"], False if FIELDS[setting].type is bool else None)


@dataclass
class CpmiConfig(TranslationConfig):
    cpmi_lambda: Optional[float] = _flag_for("lambda")
    cpmi_tau: Optional[float] = _flag_for("tau")
    ent_threshold: Optional[float] = _flag("the authors' name for --cpmi-tau")
    cpmi_prior: Optional[str] = _flag_for("prior")
    cpmi_renormalize: bool = _flag_for("renormalize")
    cpmi_adaptive: bool = _flag_for("adaptive")
    cpmi_keyword_tokens: Optional[int] = _flag_for("keyword_tokens")
    cpmi_plausibility: Optional[float] = _flag_for("plausibility")
    cpmi_name_penalty: Optional[float] = _flag_for("name_penalty")
    cpmi_word_penalty: Optional[float] = _flag_for("word_penalty")
    cpmi_risk_model: Optional[str] = _flag_for("risk_model")
    cpmi_rerank: Optional[int] = _flag_for("rerank")
    cpmi_rerank_above: Optional[float] = _flag_for("rerank_above")
    cpmi_retry_penalty: Optional[float] = _flag_for("retry_penalty")
    cpmi_review_above: Optional[float] = _flag_for("review_above")
    cpmi_preset: Optional[str] = _flag("a preset or settings file, or several joined by colons")
    cpmi_trace: Optional[str] = _flag("JSON Lines file for the per-token records")
    cpmi_precision: _Precision = _flag("arithmetic of both models", "fp32")
    cpmi_plain_stepper: bool = _flag("run the models through fairseq's own layers", False)


def rule_settings(cfg: CpmiConfig, lm_weight: float, lm: str | None, card: ModelCard) -> Settings:
    """Flags override the preset, which overrides the model's own settings."""
    if not lm_weight <= 0:
        raise CpmiError("--lm-weight must be negative: CPMI subtracts the language model")
    lambda_ = _either(cfg.cpmi_lambda, -lm_weight or None, "--cpmi-lambda and --lm-weight")
    tau = _either(cfg.cpmi_tau, cfg.ent_threshold, "--cpmi-tau and --ent-threshold")
    if tau is None and lm_weight and cfg.cpmi_lambda is None and cfg.cpmi_preset is None:
        tau = 0.0  # What --lm-weight alone means in stock fairseq.
    preset = _presets(cfg)
    settings = Settings().updated(card.generation).updated(preset)
    flags = {name: getattr(cfg, f"cpmi_{name}") for name in fields_in(PRIOR, PENALTY, RISK)}
    # A switch that was not given reads as False, and must not undo the preset's.
    given = {name: value for name, value in flags.items() if value is not False}
    settings = settings.updated({**given, "lambda": lambda_, "tau": tau})
    if lm == SELF:
        settings = settings.updated({"prior": SELF})
    if settings.uses_lm and lm is None:
        if lambda_ is not None or tau is not None or preset or settings.adaptive:
            raise CpmiError("CPMI needs a language model: give --lm-path, or --cpmi-lambda 0")
        return settings.updated({"lambda": 0.0})
    return settings


def apply_preset_to_search(cfg: CpmiConfig, generation: Any) -> None:
    """A preset's beam size, lengths and so on, where fairseq's flag for them was not given."""
    given = {argument.split("=")[0] for argument in sys.argv}
    for setting, value in _presets(cfg).items():
        option = SEARCH_OPTIONS.get(setting)
        if option is None or f"--{option.replace('_', '-')}" in given:
            continue
        if generation[option] == getattr(GenerationConfig, option):
            generation[option] = value


def _presets(cfg: CpmiConfig) -> dict[str, Any]:
    names = cfg.cpmi_preset.split(":") if cfg.cpmi_preset else []
    return {key: value for name in names for key, value in preset_changes(name).items()}


def _either(ours: float | None, theirs: float | None, names: str) -> float | None:
    if ours is not None and theirs is not None and ours != theirs:
        raise CpmiError(f"{names} disagree; give one of them")
    return theirs if ours is None else ours
