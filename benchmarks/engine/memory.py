"""Peak memory: as the documents grow in number, and of the plugin beside stock fairseq."""

import argparse
import itertools
import os
import subprocess
import tempfile
from pathlib import Path

import cpmi_fairseq
from benchmarks.engine.processes import in_fresh_process
from cpmi_fairseq.files.documents import DocumentFile
from cpmi_fairseq.files.results import json_line

STOCK_ARTICLES, OUR_ARTICLES = 4, 20


def peak_megabytes(command: list[str]) -> int:
    """Mapped files count. So would this process's own memory, so it imports no torch."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(command)}")
    return usage.ru_maxrss // 1024


def small_models() -> tuple[str, str]:
    from benchmarks.engine.random_models import random_pair

    return random_pair(layers=1, embed_dim=32, ffn_embed_dim=64, attention_heads=1)


def stock_command(articles: list[str], folder: Path) -> list[str]:
    from benchmarks.engine.fairseq_files import generate_command

    return generate_command(articles, folder, min_len=10, max_len=60)


def with_more_documents(
    articles: list[str], folder: Path, counts: list[int], precision: str
) -> None:
    model, lm = in_fresh_process(small_models)
    flags = ["--model", model, "--lm", lm, "--max-len", "4", "--precision", precision]
    for count in counts:
        path = folder / f"{count}.jsonl"
        chosen = itertools.islice(itertools.cycle(articles), count)
        path.write_text("".join(json_line({"document": text}) for text in chosen), "utf-8")
        peak = peak_megabytes(
            ["cpmi", "summarize", str(path), "--no-verify", *flags, "-o", f"{path}.out"]
        )
        print(f"A small random model in {precision}, {count:,} documents: {peak:,} MB", flush=True)


def beside_stock(articles: list[str], folder: Path) -> None:
    plugin = ["--user-dir", str(Path(cpmi_fairseq.__file__).parent), "--task", "cpmi"]
    for name, count, flags in (("Stock", STOCK_ARTICLES, []), ("The plugin", OUR_ARTICLES, plugin)):
        (folder / name).mkdir()
        command = in_fresh_process(stock_command, articles[:count], folder / name)
        print(f"{name}, {count} articles: {peak_megabytes(command + flags):,} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("input", type=Path, help="articles, which are repeated as needed")
    add("--counts", type=int, nargs="*", default=[200, 2000, 6000])
    add("--precision", default="fp32", help="of the small model")
    add("--no-stock", action="store_true", help="leave out fairseq-generate")
    args = parser.parse_args()
    articles = [each.text for each in itertools.islice(DocumentFile(args.input), 1000)]
    with tempfile.TemporaryDirectory() as folder:
        with_more_documents(articles, Path(folder), args.counts, args.precision)
        if not args.no_stock:
            beside_stock(articles, Path(folder))


if __name__ == "__main__":
    main()
