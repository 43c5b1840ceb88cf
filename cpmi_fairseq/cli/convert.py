"""cpmi convert"""

import argparse
import sys
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="NAME_OR_FOLDER", help="a Hugging Face BART or GPT-2")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="a new or empty folder"
    )
    parser.add_argument("--revision", help="its branch, tag or commit on Hugging Face")
    parser.add_argument(
        "--dictionary-from",
        metavar="MODEL",
        help="the summarizer whose dictionary a GPT-2 model should share "
        "(default: the dictionary of the released BART models)",
    )


def run(args: argparse.Namespace) -> None:
    from cpmi_fairseq.checkpoints.card import ModelCard
    from cpmi_fairseq.checkpoints.convert import convert
    from cpmi_fairseq.checkpoints.locate import vocabulary_of

    vocabulary = vocabulary_of(args.dictionary_from) if args.dictionary_from else None
    convert(args.source, args.output, vocabulary, args.revision)
    if ignored := ModelCard.read(args.output).ignored:
        print(
            f"cpmi: warning: these settings are not applied: {', '.join(ignored)}", file=sys.stderr
        )
    print(f"Wrote {args.output}", file=sys.stderr)
