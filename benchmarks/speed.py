"""CPMI's decoding time and peak memory, beside stock fairseq, Hugging Face and CTranslate2."""

import argparse
import itertools
import json
import multiprocessing
import re
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import speed_engines as engines
from tabulate import tabulate

from cpmi_fairseq.core.settings import DEFAULT_LM, DEFAULT_MODEL
from cpmi_fairseq.files.documents import DocumentFile

ARTICLES, SUBSET = 32, 4
WARM_UP = ["The council met on Monday."]


@dataclass(frozen=True)
class Row:
    name: str
    load: Callable[[], engines.Decode]
    # The fastest is reported. The first is the fastest that a sweep has found.
    batch_sizes: tuple[int | None, ...] = (None,)
    articles: int = ARTICLES


def prepare_models() -> tuple[str, str, str, str]:
    from random_models import random_pair

    from cpmi_fairseq.checkpoints.locate import locate_lm, locate_summarizer

    model = locate_summarizer(DEFAULT_MODEL)
    lm = locate_lm(DEFAULT_LM, model, model.dictionaries()[1])
    engines.ctranslate2_folder(DEFAULT_MODEL)
    return (str(model.folder), str(lm.folder), *random_pair())


def rows(model: str, lm: str, small: str, small_lm: str) -> list[Row]:
    ours, ours_small = partial(engines.ours, model, lm), partial(engines.ours, small, small_lm)
    ctranslate = partial(engines.ctranslate, DEFAULT_MODEL)
    return [
        Row("CPMI, fp32", ours),
        Row("λ = 0, fp32", partial(ours, lambda_=0)),
        Row("τ = 0, fp32", partial(ours, tau=0)),
        Row("CPMI, int8", partial(ours, "int8")),
        Row("λ = 0, int8", partial(ours, "int8", lambda_=0)),
        Row("CTranslate2 float32, no LM", partial(ctranslate, "float32"), (16, 8)),
        Row("CTranslate2 int8, no LM", partial(ctranslate, "int8"), (8, 4, 16)),
        Row("CPMI, fp32", ours, articles=SUBSET),
        Row("fairseq with --lm-path", partial(engines.fairseq, model, lm), (4, 1), SUBSET),
        Row("fairseq, no LM", partial(engines.fairseq, model, None), (4, 2), SUBSET),
        Row("Hugging Face, no LM", partial(engines.hugging_face, DEFAULT_MODEL), (2, 4), SUBSET),
        Row("tranS2S size: τ = 0", partial(ours_small, tau=0), articles=SUBSET),
        Row("tranS2S size: λ = 0", partial(ours_small, lambda_=0), articles=SUBSET),
    ]


def peak_megabytes() -> int:
    """Of this process alone, mapped files included."""
    return int(re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[0]) // 1024


def measure(row: Row, articles: list[str], size: int | None) -> dict[str, Any]:
    started = time.perf_counter()
    decode = row.load()
    loading = time.perf_counter() - started
    decode(WARM_UP, 1)
    started = time.perf_counter()
    output = decode(articles, size)
    return {
        "engine": row.name,
        "articles": len(articles),
        "batch": size or "auto",
        "seconds": round(time.perf_counter() - started, 1),
        "loading": round(loading, 1),
        "peak MB": peak_megabytes(),
        "tokens": output.tokens,
        "gated": "" if output.gated is None else f"{output.gated / output.tokens:.1%}",
    }


def in_fresh_process(function: Callable[..., Any], *args: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *args).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path, help="the articles")
    parser.add_argument("--only", default="", help="a regular expression for the rows to run")
    parser.add_argument("--no-sweep", action="store_true", help="one batch size for each row")
    args = parser.parse_args()
    articles = [each.text for each in itertools.islice(DocumentFile(args.input), ARTICLES)]
    table = []
    for row in rows(*in_fresh_process(prepare_models)):
        if re.search(args.only, row.name):
            runs = []
            for size in row.batch_sizes[: 1 if args.no_sweep else None]:
                runs.append(in_fresh_process(measure, row, articles[: row.articles], size))
                print(json.dumps(runs[-1], ensure_ascii=False), file=sys.stderr, flush=True)
            table.append(min(runs, key=lambda run: run["seconds"]))
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or ["CPU"]
    print(f"{processor[0]}, {engines.THREADS} cores\n")
    print(tabulate(table, "keys", "github"))


if __name__ == "__main__":
    main()
