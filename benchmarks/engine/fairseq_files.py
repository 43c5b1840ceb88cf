"""The default models and some articles, in the files that fairseq's commands read."""

import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from cpmi_fairseq.checkpoints.checkpoint import Checkpoint
from cpmi_fairseq.checkpoints.locate import locate_lm, locate_summarizer
from cpmi_fairseq.core.settings import DEFAULT_LM, DEFAULT_MODEL, Settings
from cpmi_fairseq.corpus.tokenizer import load_tokenizer

_LONGEST_SOURCE = 1022


def default_pair() -> tuple[Checkpoint, Checkpoint]:
    model = locate_summarizer(DEFAULT_MODEL)
    return model, locate_lm(DEFAULT_LM, model, model.dictionaries()[1])


def generate_command(
    articles: Sequence[str], folder: Path, min_len: int, max_len: int
) -> list[str]:
    """Stock fairseq-generate with the LM, on `articles`, which are binarized in `folder`."""
    model, lm = default_pair()
    encode = load_tokenizer("gpt2", model.folder).encode
    lines = (" ".join(encode(article)[:_LONGEST_SOURCE]) for article in articles)
    (folder / "test.source").write_text("\n".join(lines))
    dictionary = shutil.copy(model.folder / "dict.txt", folder)
    sides = ["-s", "source", "-t", "target"]
    command = ["fairseq-preprocess", *sides, "--only-source", "--srcdict", dictionary]
    command += ["--testpref", f"{folder}/test", "--destdir", str(folder)]
    subprocess.run(command, check=True, capture_output=True)
    shutil.copy(dictionary, folder / "dict.target.txt")
    flags = [folder, *sides, "--path", model.path, "--min-len", min_len, "--max-len-b", max_len]
    flags += ["--lm-path", lm.path, "--lm-weight", -Settings.lambda_]
    return ["fairseq-generate", *map(str, flags)]
