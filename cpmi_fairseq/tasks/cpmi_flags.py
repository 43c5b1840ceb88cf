"""The flags that `--task cpmi` adds, and the settings that they come to."""

import argparse
from dataclasses import dataclass, field, make_dataclass
from typing import Any, Optional

from fairseq.dataclass import ChoiceEnum
from fairseq.dataclass.configs import GenerationConfig
from fairseq.tasks.translation import TranslationConfig

from cpmi_fairseq.checkpoints.card import ModelCard
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.presets import preset_changes
from cpmi_fairseq.core.settings import (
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

OWN_SETTINGS = "model"

_Precision: Any = ChoiceEnum(list(PRECISIONS))


def _flag(help_text: str, default: Any = None) -> Any:
    return field(default=default, metadata={"help": help_text})


def _flag_for(name: str, setting: Any) -> tuple[str, Any, Any]:
    is_switch = setting.type is bool
    kind = bool if is_switch else Optional[setting.type]
    return f"cpmi_{name}", kind, _flag(setting.metadata["help"], False if is_switch else None)


_SettingFlags: Any = make_dataclass(
    "_SettingFlags",
    [_flag_for(*named) for named in fields_in(PRIOR, PENALTY, RISK).items()],
    bases=(TranslationConfig,),
)


@dataclass
class CpmiConfig(_SettingFlags):
    ent_threshold: Optional[float] = _flag("the authors' name for --cpmi-tau")
    cpmi_preset: Optional[str] = _flag(
        f"a preset, a settings file or {OWN_SETTINGS} (its own), or several joined by colons"
    )
    cpmi_trace: Optional[str] = _flag("JSON Lines file for the per-token records")
    cpmi_precision: _Precision = _flag("arithmetic of both models", "fp32")
    cpmi_plain_stepper: bool = _flag("run the models through fairseq's own layers", False)
    cpmi_bos: bool = _flag("start sources and summaries with <s>, as fairseq's hub does", False)
    cpmi_no_bos: bool = _flag("do not, even if the model's folder says so", False)
    # The search options that were typed, which a preset must not override.
    cpmi_typed: str = _flag(argparse.SUPPRESS, "")


class _NotedAsTyped(argparse._StoreAction):
    def __call__(self, parser: Any, namespace: Any, *given: Any, **more: Any) -> None:
        super().__call__(parser, namespace, *given, **more)
        namespace.cpmi_typed = f"{getattr(namespace, 'cpmi_typed', '')} {self.dest}"


def note_typed_search_options(parser: argparse.ArgumentParser) -> None:
    """fairseq's config cannot tell a typed `--beam 5` from the default."""
    for action in parser._actions:
        if action.dest in SEARCH_OPTIONS.values() and type(action) is argparse._StoreAction:
            action.__class__ = _NotedAsTyped


def rule_settings(cfg: CpmiConfig, lm_weight: float, lm: str | None, card: ModelCard) -> Settings:
    """Flags override the preset, which overrides the model's own settings."""
    if not lm_weight <= 0:
        raise CpmiError("--lm-weight must be negative: CPMI subtracts the language model")
    lambda_ = _either(cfg.cpmi_lambda, -lm_weight or None, "--cpmi-lambda and --lm-weight")
    tau = _either(cfg.cpmi_tau, cfg.ent_threshold, "--cpmi-tau and --ent-threshold")
    if tau is None and lm_weight and cfg.cpmi_lambda is None and cfg.cpmi_preset is None:
        tau = 0.0  # What --lm-weight alone means in stock fairseq.
    preset = _presets(cfg, card)
    settings = Settings().updated(card.settings).updated(preset)
    flags = {name: getattr(cfg, f"cpmi_{name}") for name in fields_in(PRIOR, PENALTY, RISK)}
    # A switch that was not given reads as False, and must not undo the preset's.
    given = {name: value for name, value in flags.items() if value is not False}
    settings = settings.updated({**given, "lambda": lambda_, "tau": tau})
    if lm == SELF:
        settings = settings.updated({"prior": SELF})
    if settings.uses_lm and lm is None:
        asks_for_rule = cfg.cpmi_preset not in (None, OWN_SETTINGS)
        if lambda_ is not None or tau is not None or asks_for_rule or settings.adaptive:
            raise CpmiError("CPMI needs a language model: give --lm-path, or --cpmi-lambda 0")
        return settings.updated({"lambda": 0.0})
    return settings


def apply_preset_to_search(cfg: CpmiConfig, generation: Any, card: ModelCard | None = None) -> bool:
    """Give fairseq's search a preset's beam size, lengths and so on, where none was typed.

    Returns whether the minimum length is flexible.
    """
    preset, applied = _presets(cfg, card or ModelCard()), set()
    for setting, option in SEARCH_OPTIONS.items():
        is_default = generation[option] == getattr(GenerationConfig, option)
        if setting in preset and is_default and option not in cfg.cpmi_typed.split():
            generation[option] = preset[setting]
            applied.add(setting)
    if "min_len" in applied and not generation.max_len_a:
        generation.min_len = min(generation.min_len, generation.max_len_b)
    elif "max_len" in applied:
        generation.max_len_b = max(generation.min_len, generation.max_len_b)
    return "min_len" in applied and preset["flexible_min_len"]


def _presets(cfg: CpmiConfig, card: ModelCard) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for name in cfg.cpmi_preset.split(":") if cfg.cpmi_preset else []:
        changes = card.settings if name == OWN_SETTINGS else preset_changes(name)
        merged |= {"flexible_min_len": False, **changes} if "min_len" in changes else changes
    return merged


def _either(ours: float | None, theirs: float | None, names: str) -> float | None:
    if ours is not None and theirs is not None and ours != theirs:
        raise CpmiError(f"{names} disagree; give one of them")
    return theirs if ours is None else ours
