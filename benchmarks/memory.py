"""The peak memory of `cpmi summarize` on 100 and on 1,000 documents, with small random models."""

import argparse
import itertools
import tempfile
from pathlib import Path

from speed import in_fresh_process, peak_megabytes

from cpmi_fairseq import cli
from cpmi_fairseq.files.documents import DocumentFile
from cpmi_fairseq.files.results import json_line


def small_models() -> tuple[str, str]:
    from random_models import random_pair

    return random_pair(layers=1, embed_dim=32, ffn_embed_dim=64, attention_heads=1)


def peak_of(path: Path, model: str, lm: str) -> int:
    flags = ["--model", model, "--lm", lm, "--max-len", "4", "-o", f"{path}.out"]
    if cli.main(["summarize", str(path), *flags]):
        raise SystemExit(1)
    return peak_megabytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path, help="articles, which are repeated as needed")
    articles = list(itertools.islice(DocumentFile(parser.parse_args().input), 100))
    models = in_fresh_process(small_models)
    with tempfile.TemporaryDirectory() as folder:
        for count in (100, 1000):
            path = Path(folder, f"{count}.jsonl")
            chosen = itertools.islice(itertools.cycle(articles), count)
            path.write_text("".join(json_line({"document": each.text}) for each in chosen), "utf-8")
            print(f"{count:,} documents: {in_fresh_process(peak_of, path, *models):,} MB")


if __name__ == "__main__":
    main()
