"""Which files make up each kind of tokenizer, and copying them between folders."""

import shutil
from pathlib import Path

from cpmi_fairseq.core.errors import CpmiError

TOKENIZER_FILES = {"gpt2": ("encoder.json", "vocab.bpe"), "moses": ("bpecodes",)}


def tokenizer_kind(folder: Path) -> str:
    for kind, names in TOKENIZER_FILES.items():
        if all((folder / name).is_file() for name in names):
            return kind
    choices = " nor ".join(" with ".join(names) for names in TOKENIZER_FILES.values())
    raise CpmiError(f"{folder}: holds neither {choices}; `cpmi convert` writes such a folder")


def copy_tokenizer(source: Path, destination: Path) -> None:
    for name in TOKENIZER_FILES[tokenizer_kind(source)]:
        shutil.copyfile(source / name, destination / name)
