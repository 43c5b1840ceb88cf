"""cpmi prepare"""

import argparse
import sys
from pathlib import Path

from cpmi_fairseq.cli.input_options import add_column_options, chosen_columns
from cpmi_fairseq.cli.number_types import at_least
from cpmi_fairseq.cli.output_folder import add_output_folder
from cpmi_fairseq.compat.torchrun import usable_cores
from cpmi_fairseq.core.files import staged
from cpmi_fairseq.core.formats import Format

CORPUS_FORMAT = Format("cpmi-corpus", 1)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus",
        type=Path,
        metavar="DATA_DIR",
        help="a folder with train, valid and test as .jsonl, .csv or .source and .target, "
        "or with XSum's .summary files and split file",
    )
    add_output_folder(parser)
    tokenizer = parser.add_mutually_exclusive_group()
    tokenizer.add_argument(
        "--bpe-merges",
        type=at_least(1),
        default=50_000,
        metavar="N",
        help="tokenize with Moses and learn a joint BPE of this size (the default, with 50000)",
    )
    tokenizer.add_argument(
        "--tokenizer-from",
        type=Path,
        metavar="DIR",
        help="use the tokenizer of a model folder, such as the GPT-2 BPE of a converted BART",
    )
    parser.add_argument(
        "--split-file", type=Path, metavar="FILE", help="XSum's split file, if not in DATA_DIR"
    )
    parser.add_argument(
        "--hold-out",
        type=Path,
        metavar="FILE",
        help="move these articles from the test set to held-out.jsonl: "
        "a file of documents, or a CSV with a bbcid column",
    )
    parser.add_argument(
        "--lm-sources",
        type=at_least(0),
        metavar="N",
        help="put only the first N sources in the language model's text (default: all)",
    )
    parser.add_argument(
        "--workers",
        type=at_least(1),
        default=usable_cores(),
        metavar="N",
        help="default: one a core",
    )
    add_column_options(parser)


def run(args: argparse.Namespace) -> None:
    from cpmi_fairseq.corpus import preparation
    from cpmi_fairseq.corpus.hold_out import HoldOut
    from cpmi_fairseq.corpus.splits import find_splits
    from cpmi_fairseq.corpus.xsum import XsumSplit

    kind = _tokenizer_kind(args.tokenizer_from)
    splits = find_splits(args.corpus, args.split_file, chosen_columns(args))
    hold_out = HoldOut.read(args.hold_out, chosen_columns(args)) if args.hold_out else None
    with staged(args.output.resolve()) as folder:
        folder.mkdir()
        counts = preparation.write_documents(splits, hold_out, folder)
        counts["missing"] = sum(s.missing for s in splits.values() if isinstance(s, XsumSplit))
        if args.tokenizer_from:
            preparation.tokenize_as(kind, args.tokenizer_from, folder, args.workers)
        else:
            preparation.tokenize_with_new_bpe(args.bpe_merges, folder, args.workers)
        preparation.write_lm_text(folder, args.lm_sources)
        CORPUS_FORMAT.write(folder / "corpus.json", {"tokenizer": kind, "pairs": counts})
    print(f"Wrote {args.output}: {_described(counts)}", file=sys.stderr)


def _tokenizer_kind(model_folder: Path | None) -> str:
    if model_folder is not None:
        from cpmi_fairseq.corpus.tokenizer_files import tokenizer_kind

        return tokenizer_kind(model_folder)
    from cpmi_fairseq.corpus.moses_bpe import require_fastbpe

    require_fastbpe()
    return "moses"


def _described(counts: dict[str, int]) -> str:
    phrases = {
        "train": "training pairs",
        "valid": "validation",
        "test": "test",
        "held_out": "held out",
        "empty": "left out for an empty side",
        "missing": "in the split file but not on disk",
    }
    return ", ".join(
        f"{counts[name]:,} {phrase}" for name, phrase in phrases.items() if counts[name]
    )
