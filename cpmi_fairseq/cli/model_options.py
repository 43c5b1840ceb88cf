"""The flags that choose models and settings."""

import argparse
from typing import TYPE_CHECKING, Any

from cpmi_fairseq.core.errors import one_line_warnings
from cpmi_fairseq.core.presets import PRESETS, preset_changes
from cpmi_fairseq.core.settings import AUTO, DEFAULT_MODEL, FIELDS, PRECISIONS, Settings

if TYPE_CHECKING:
    from cpmi_fairseq.api import Summarizer

_METAVARS = {float: "X", int: "N", str: "NAME"}


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number from 1, not {text!r}")
    return int(text)


def add_model_options(parser: argparse.ArgumentParser) -> None:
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
    models.add_argument(
        "--batch-size",
        type=positive_int,
        metavar="N",
        help="documents decoded together (default: what fits a memory budget)",
    )
    settings = parser.add_argument_group(
        "settings", "Flags override the preset, which overrides the model's own settings."
    )
    settings.add_argument(
        "--preset", metavar="NAME_OR_FILE", help=f"{', '.join(PRESETS)}, or a settings file"
    )
    for name, field in FIELDS.items():
        options: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
        if field.type is not bool:
            metavar = "TEXT" if name == "prompt" else _METAVARS[field.type]
            options = {"type": field.type, "metavar": metavar}
        flag = "--" + name.replace("_", "-")
        settings.add_argument(flag, dest=field.name, help=field.metadata["help"], **options)


def checked_settings(args: argparse.Namespace) -> dict[str, Any]:
    """The settings given as flags. A bad one is refused here, before anything slow."""
    given = {field.name: getattr(args, field.name) for field in FIELDS.values()}
    Settings().updated(preset_changes(args.preset)).updated(given)
    return given


def load_summarizer(args: argparse.Namespace) -> "Summarizer":
    settings = checked_settings(args)
    from cpmi_fairseq.api import Summarizer

    with one_line_warnings():
        return Summarizer.load(
            args.model,
            args.lm,
            precision=args.precision,
            device=args.device,
            preset=args.preset,
            revision=args.revision,
            bos=args.bos,
            **settings,
        )
