"""The flags that `--task cpmi` adds, and the λ and τ that they come to."""

from dataclasses import dataclass, field
from typing import Any, Optional

from fairseq.dataclass import ChoiceEnum
from fairseq.tasks.translation import TranslationConfig

from cpmi_fairseq.checkpoints.card import ModelCard
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.settings import PRECISIONS, Settings, preset_changes

# ruff: noqa: UP045, RUF009
# fairseq and omegaconf 2.0 understand Optional[X], but not X | None.

_Precision: Any = ChoiceEnum(list(PRECISIONS))


def _flag(help_text: str, default: Any = None) -> Any:
    return field(default=default, metadata={"help": help_text})


@dataclass
class CpmiConfig(TranslationConfig):
    cpmi_lambda: Optional[float] = _flag("weight of the --lm-path model's log-probability")
    cpmi_tau: Optional[float] = _flag("entropy, in nats, from which that weight applies")
    ent_threshold: Optional[float] = _flag("the authors' name for --cpmi-tau")
    cpmi_preset: Optional[str] = _flag("preset name or settings file to take lambda and tau from")
    cpmi_trace: Optional[str] = _flag("JSON Lines file for the per-token records")
    cpmi_precision: _Precision = _flag("arithmetic of both models", "fp32")
    cpmi_plain_stepper: bool = _flag("run the models through fairseq's own layers", False)


def rule_settings(cfg: CpmiConfig, lm_weight: float, has_lm: bool, card: ModelCard) -> Settings:
    """Flags override the preset, which overrides the model's own λ and τ."""
    if not lm_weight <= 0:
        raise CpmiError("--lm-weight must be negative: CPMI subtracts the language model")
    lambda_ = _either(cfg.cpmi_lambda, -lm_weight or None, "--cpmi-lambda and --lm-weight")
    tau = _either(cfg.cpmi_tau, cfg.ent_threshold, "--cpmi-tau and --ent-threshold")
    if tau is None and lm_weight and cfg.cpmi_lambda is None and cfg.cpmi_preset is None:
        tau = 0.0  # What --lm-weight alone means in stock fairseq.
    preset = preset_changes(cfg.cpmi_preset)
    settings = Settings().updated(card.generation).updated(preset)
    settings = settings.updated({"lambda": lambda_, "tau": tau})
    if settings.uses_lm and not has_lm:
        if lambda_ is not None or tau is not None or preset:
            raise CpmiError("CPMI needs a language model: give --lm-path, or --cpmi-lambda 0")
        return settings.updated({"lambda": 0.0})
    return settings


def _either(ours: float | None, theirs: float | None, names: str) -> float | None:
    if ours is not None and theirs is not None and ours != theirs:
        raise CpmiError(f"{names} disagree; give one of them")
    return theirs if ours is None else ours
