"""The flags that choose models and settings."""

import argparse
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from cpmi_fairseq.cli.number_types import at_least
from cpmi_fairseq.core.errors import CpmiError, CpmiWarning, one_line_warnings
from cpmi_fairseq.core.presets import PRESETS, names_a_decoder, preset_changes
from cpmi_fairseq.core.settings import AUTO, DEFAULT_MODEL, FIELDS, PRECISIONS, Settings

if TYPE_CHECKING:
    from cpmi_fairseq.api.summarizer import Summarizer

_METAVARS = {float: "X", int: "N", str: "NAME"}


def add_model_options(parser: argparse.ArgumentParser, names: Iterable[str]) -> None:
    """Adds the flags that choose the models, and one for each of the settings in `names`."""
    parser.set_defaults(base_url=None)
    models = parser.add_argument_group(
        "models", "Each is a Hugging Face name or folder, a model folder or a fairseq checkpoint."
    )
    models.add_argument("--model", default=DEFAULT_MODEL, help="summarizer (default: %(default)s)")
    models.add_argument(
        "--lm",
        default=AUTO,
        help="language model, or self (default: GPT-2 if it has the summarizer's vocabulary, "
        "else self)",
    )
    models.add_argument("--revision", help="the summarizer's branch, tag or commit on Hugging Face")
    models.add_argument(
        "--bos",
        action=argparse.BooleanOptionalAction,
        help="start a BART's source and summary with <s> (default: as the model's folder says; "
        "not for a bare fairseq checkpoint)",
    )
    models.add_argument("--precision", choices=PRECISIONS, default="fp32", help="default: fp32")
    models.add_argument("--device", help="cpu, cuda, cuda:1, ... (default: a GPU if there is one)")
    settings = parser.add_argument_group(
        "settings", "Flags override the preset, which overrides the model's own settings."
    )
    settings.add_argument(
        "--preset", metavar="NAME_OR_FILE", help=f"{', '.join(PRESETS)}, or a settings file"
    )
    for name in names:
        field = FIELDS[name]
        options: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
        if field.type is not bool:
            metavar = "TEXT" if name in ("prompt", "focus") else _METAVARS[field.type]
            options = {"type": field.type, "metavar": metavar}
        flag = "--" + name.replace("_", "-")
        settings.add_argument(flag, dest=field.name, help=field.metadata["help"], **options)


def add_base_url(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--base-url",
        metavar="URL",
        help="send the documents to this OpenAI-compatible server, where --model is a chat model; "
        "its key is read from OPENAI_API_KEY",
    )


def add_batch_size(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--batch-size",
        type=at_least(1),
        metavar="N",
        help="documents decoded together (default: what fits a memory budget), or requests that a "
        "chat server gets at once (default: 4)",
    )


def refuse_flags(args: argparse.Namespace, names: Iterable[str], needed: str) -> None:
    """Refuses any of these flags that was given, since it does nothing without `needed`."""
    for name in names:
        if getattr(args, name) is not None:
            raise CpmiError(f"--{name.replace('_', '-')} needs {needed}")


def typed_settings(args: argparse.Namespace) -> dict[str, Any]:
    """The settings that were given as flags."""
    given = {name: getattr(args, field.name, None) for name, field in FIELDS.items()}
    return {name: value for name, value in given.items() if value is not None}


def asked_settings(args: argparse.Namespace) -> dict[str, Any]:
    """The preset's settings and the flags'. A bad one is refused here, before anything slow."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", CpmiWarning)  # Loading the summarizer gives it.
        preset = preset_changes(args.preset)
    Settings().updated(preset).updated(typed_settings(args))
    if args.base_url is not None and args.model in (DEFAULT_MODEL, None):
        raise CpmiError("--base-url needs --model, with the model's name on that server")
    return preset | typed_settings(args)


def checks_by_default(args: argparse.Namespace) -> bool:
    """Whether the flags leave the choice of a decoder to us."""
    names_a_rule = args.lm != AUTO or getattr(args, "gated_share", None) is not None
    return not (names_a_rule or names_a_decoder(args.preset, typed_settings(args)))


def load_summarizer(args: argparse.Namespace, exact: bool = False, **options: Any) -> "Summarizer":
    """With `exact`, summaries are checked only if a flag or a preset says so."""
    from cpmi_fairseq.api.summarizer import Summarizer

    if exact or not checks_by_default(args):
        options["verify"] = None if args.preset else False
    with one_line_warnings():
        return Summarizer.load(
            args.model,
            args.lm,
            precision=args.precision,
            device=args.device,
            preset=args.preset,
            revision=args.revision,
            bos=args.bos,
            base_url=args.base_url,
            **(options | typed_settings(args)),
        )
