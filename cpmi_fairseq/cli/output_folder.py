"""The -o flag of the verbs that write a folder."""

import argparse
from pathlib import Path


def add_output_folder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=_unused, required=True, metavar="DIR", help="a new or empty folder"
    )


def _unused(text: str) -> Path:
    folder = Path(text)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise argparse.ArgumentTypeError(f"{folder} already exists; choose a new or empty folder")
    return folder
