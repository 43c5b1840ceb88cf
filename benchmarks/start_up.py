"""From starting the command to its first summary of a short article, with the models cached."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from speed_engines import BEAM, LAMBDA, MAX_LEN, MIN_LEN

from cpmi_fairseq.checkpoints.locate import locate_lm, locate_summarizer
from cpmi_fairseq.core.settings import DEFAULT_LM, DEFAULT_MODEL
from cpmi_fairseq.corpus.tokenizer import load_tokenizer

ARTICLE = Path(__file__).parent.parent / "examples" / "article.txt"


def seconds_until(prefix: str, command: list[object]) -> float:
    started, environment = time.perf_counter(), {**os.environ, "PYTHONUNBUFFERED": "1"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(list(map(str, command)), text=True, env=environment, **pipes) as process:
        next(line for line in process.stdout if line.startswith(prefix))
        return time.perf_counter() - started


def binarize(article: str, model: Path, folder: Path) -> None:
    (folder / "test.source").write_text(" ".join(load_tokenizer("gpt2", model).encode(article)))
    dictionary = shutil.copy(model / "dict.txt", folder)
    command = ["fairseq-preprocess", "-s", "source", "-t", "target", "--only-source"]
    command += ["--srcdict", dictionary, "--testpref", f"{folder}/test", "--destdir", str(folder)]
    subprocess.run(command, check=True, capture_output=True)
    shutil.copy(dictionary, folder / "dict.target.txt")


def main() -> None:
    model = locate_summarizer(DEFAULT_MODEL)
    lm = locate_lm(DEFAULT_LM, model, model.dictionaries()[1])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        binarize(ARTICLE.read_text(encoding="utf-8"), model.folder, folder)
        search = ["--beam", BEAM, "--min-len", MIN_LEN]
        ours = ["cpmi", "summarize", ARTICLE, *search, "--max-len", MAX_LEN]
        ours += ["--no-repeat-ngram-size", 0, "--length-penalty", 1]
        stock = ["fairseq-generate", folder, "--path", model.path, *search, "--max-len-b", MAX_LEN]
        stock += ["-s", "source", "-t", "target"]
        for label, prefix, command in (
            ("cpmi summarize", "", ours),
            ("fairseq-generate, no LM", "H-", stock),
            ("with --lm-path", "H-", [*stock, "--lm-path", lm.path, "--lm-weight", -LAMBDA]),
        ):
            print(f"{label}: {seconds_until(prefix, command):.1f} s")


if __name__ == "__main__":
    main()
