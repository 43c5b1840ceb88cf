"""A tokenizer's files, as they travel from model to corpus to trained model."""

import shutil
from pathlib import Path

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.corpus.tokenizer import TOKENIZER_FILES


def tokenizer_kind(folder: Path) -> str:
    for kind, names in TOKENIZER_FILES.items():
        if all((folder / name).is_file() for name in names):
            return kind
    choices = " nor ".join(" with ".join(names) for names in TOKENIZER_FILES.values())
    raise CpmiError(f"{folder}: holds neither {choices}; `cpmi convert` writes such a folder")


def copy_tokenizer(source: Path, destination: Path) -> None:
    for name in TOKENIZER_FILES[tokenizer_kind(source)]:
        shutil.copyfile(source / name, destination / name)
