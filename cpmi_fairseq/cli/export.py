"""cpmi export"""

import argparse
import sys
from pathlib import Path

from cpmi_fairseq.cli.output_folder import add_output_folder
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.presets import preset_changes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("checkpoint", help="a checkpoint of fairseq-train, or the folder it was saved in")
    add_output_folder(parser)
    add(
        "--dictionary", type=Path, required=True, metavar="FILE", help="the one it was trained with"
    )
    add(
        "--tokenizer-from",
        type=Path,
        required=True,
        metavar="DIR",
        help="the output of `cpmi prepare` that it was trained on",
    )
    add("--started-from", type=Path, metavar="DIR", help="the model folder it was fine-tuned from")
    add("--preset", metavar="NAME_OR_FILE", help="settings to store as the model's defaults")


def run(args: argparse.Namespace) -> None:
    from cpmi_fairseq.checkpoints.card import ModelCard
    from cpmi_fairseq.checkpoints.export import export
    from cpmi_fairseq.checkpoints.locate import find_checkpoint

    checkpoint = find_checkpoint(args.checkpoint)
    if checkpoint is None:
        raise CpmiError(f"{args.checkpoint}: no such fairseq checkpoint")
    if args.started_from and not args.started_from.is_dir():
        raise CpmiError(f"{args.started_from}: not a folder")
    export(
        checkpoint,
        args.output,
        dictionary=args.dictionary,
        tokenizer_folder=args.tokenizer_from,
        started_from=ModelCard.read(args.started_from) if args.started_from else ModelCard(),
        generation=preset_changes(args.preset),
    )
    print(f"Wrote {args.output}", file=sys.stderr)
