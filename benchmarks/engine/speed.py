"""Our speed with the rule on, over that of other engines on the same articles.

The engines of a case take turns, each in a process of its own, with loading left out.
"""

import argparse
import itertools
import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from tabulate import tabulate

from benchmarks.engine import speed_engines as engines
from benchmarks.engine.processes import fresh_process, in_fresh_process, processor
from cpmi_fairseq.core.files import write_text
from cpmi_fairseq.core.settings import DEFAULT_MODEL, Settings
from cpmi_fairseq.files.documents import DocumentFile

FLAN, SMOL = "google/flan-t5-base", "HuggingFaceTB/SmolLM2-360M-Instruct"
OURS = "ours"
PAST_THE_BEST = 1.05
WARM_UP = ["The council met on Monday."]
# Each library that either side computes with has a switch of its own.
AVX2_ONLY = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "CT2_FORCE_CPU_ISA": "AVX2",
    "FBGEMM_ENABLE_INSTRUCTIONS": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "NUMBA_CPU_FEATURES": "+avx2,+fma,+f16c",
    "NUMBA_CPU_NAME": "haswell",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
}


@dataclass(frozen=True)
class Engine:
    name: str
    load: Callable[[engines.Work], engines.Decode]
    # In rising order. The fastest is used, by a trial on as many articles as the largest holds.
    batch_sizes: tuple[int | None, ...] = (None,)


@dataclass(frozen=True)
class Case:
    """`changes` are to the model's own settings. Our batch is by default our own choice."""

    name: str
    model: str
    precision: str
    articles: int
    peers: Sequence[Engine]
    changes: dict[str, Any] = field(default_factory=dict)
    batch_size: int | None = None


def cases(gguf: Path | None) -> Iterator[Case]:
    ctranslate = partial(Engine, "CTranslate2", engines.ctranslate)
    # These gate a fifth of each model's steps.
    flan, smol = {"beam": 5, "tau": 2.67}, {"tau": 2.76}
    for precision in ("fp32", "int8"):
        case = partial(Case, precision=precision)
        yield case("bart", DEFAULT_MODEL, articles=32, peers=[ctranslate((2, 4, 8, 16))])
        yield case("flan", FLAN, articles=16, peers=[ctranslate((1, 2, 4, 8))], changes=flan)
        alone = partial(case, articles=2, peers=[ctranslate((1,))], batch_size=1)
        yield alone("alone-bart", DEFAULT_MODEL, changes={"beam": 1})
        yield alone("alone-smol", SMOL, changes=smol)
    peers = [ctranslate((1, 4, 8))]
    if gguf:
        peers.append(Engine("llama.cpp", partial(engines.llama_cpp, gguf=gguf), (1, 4, 8)))
    yield Case("smol", SMOL, "int8", 16, peers, smol)
    guided = [Engine("transformers' guidance", engines.hugging_face, (1,))]
    yield Case("cad-flan", FLAN, "fp32", 4, guided, {"preset": "cad", "beam": 1})
    yield Case("cad-smol", SMOL, "fp32", 2, guided, {"preset": "cad"})
    yield Case("stock", DEFAULT_MODEL, "fp32", 1, [Engine("fairseq", engines.fairseq, (1,))])


def own_settings(case: Case) -> Settings:
    from cpmi_fairseq import Summarizer

    # Peers cannot lower the minimum for a short article, so we must not either.
    return Summarizer.load(
        case.model, flexible_min_len=False, verify=False, **case.changes
    ).settings


_loaded: list[engines.Decode] = []


def load(engine: Engine, work: engines.Work) -> None:
    _loaded.append(engine.load(work))
    _loaded[0](WARM_UP, 1)


def timed(articles: list[str], size: int | None) -> tuple[float, int]:
    started = time.perf_counter()
    tokens = _loaded[0](articles, size)
    return time.perf_counter() - started, tokens


def stored(path: Path, measure: Callable[[], Any]) -> Any:
    if not path.exists():
        write_text(path, json.dumps(measure()))
        print(path.stem, path.read_text(encoding="utf-8"), file=sys.stderr, flush=True)
    return json.loads(path.read_text(encoding="utf-8"))


def sweep(seconds_with: Callable[[Any], float], sizes: Sequence[Any]) -> list[tuple[float, Any]]:
    """The seconds with each batch size, up to the first that is clearly past the best."""
    trials = []
    for size in sizes:
        trials.append((seconds_with(size), size))
        if trials[-1][0] > PAST_THE_BEST * min(trials)[0]:
            break
    return trials


def race(case: Case, articles: list[str], folder: Path, repeats: int) -> dict[str, Any]:
    """For each engine: its batch size, and the seconds and tokens of each turn."""
    work = engines.Work(case.model, case.precision, in_fresh_process(own_settings, case))
    runners = [Engine(OURS, engines.ours, (case.batch_size,)), *case.peers]
    with ExitStack() as stack:
        workers = {engine.name: stack.enter_context(fresh_process()) for engine in runners}

        def run(name: str, texts: list[str], size: int | None) -> tuple[float, int]:
            return workers[name].submit(timed, texts, size).result()

        def best_size(engine: Engine) -> int | None:
            if len(engine.batch_sizes) == 1:
                return engine.batch_sizes[0]
            some = articles[: engine.batch_sizes[-1]]
            trials = partial(sweep, lambda n: run(engine.name, some, n)[0], engine.batch_sizes)
            path = folder / f"sweep-{case.name}-{case.precision}-{engine.name}.json"
            return min(stored(path, trials))[1]

        for loading in [workers[each.name].submit(load, each, work) for each in runners]:
            loading.result()
        results = {engine.name: {"batch": best_size(engine), "turns": []} for engine in runners}
        for _ in range(repeats):
            for name, result in results.items():
                result["turns"].append(run(name, articles, result["batch"]))
    return results


def rows(case: Case, results: dict[str, Any]) -> Iterator[dict[str, Any]]:
    own_seconds, own_tokens = zip(*results[OURS]["turns"], strict=True)
    for name, result in results.items():
        if name != OURS:
            seconds, tokens = zip(*result["turns"], strict=True)
            ratios = [theirs / own for theirs, own in zip(seconds, own_seconds, strict=True)]
            spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
            yield {
                "Case": f"{case.name}, {case.precision}, {case.articles} articles",
                "Peer": f"{name}, batch {result['batch'] or 'auto'}",
                "Our speed over it": f"{median(ratios):.2f} ({spread})",
                "Seconds": f"{median(own_seconds):.1f}; {median(seconds):.1f}",
                "Tokens": f"{own_tokens[0]}; {tokens[0]}",
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("input", type=Path, help="the articles")
    add("folder", type=Path, help="where finished cases are kept, so that a run resumes")
    add("--only", default="", help="a regular expression for the cases, such as ^bart-int8")
    add("--avx2", action="store_true", help="hold us and CTranslate2 to AVX2")
    add("--repeats", type=int, default=3)
    add("--gguf", type=Path, help=f"{SMOL} in Q8_0, to add llama-cpp-python as a peer")
    args = parser.parse_args()
    if args.avx2:
        os.environ.update(AVX2_ONLY)
    # A peer's best batch may differ under AVX2.
    folder, table = args.folder / ("avx2" if args.avx2 else "native"), []
    for case in cases(None if args.avx2 else args.gguf):
        label = f"{case.name}-{case.precision}"
        if re.search(args.only, label):
            texts = [d.text for d in itertools.islice(DocumentFile(args.input), case.articles)]
            measure = partial(race, case, texts, folder, args.repeats)
            table += rows(case, stored(folder / f"{label}.json", measure))
    print(f"{processor()}, {engines.THREADS} cores{', held to AVX2' * args.avx2}\n")
    print(tabulate(table, "keys", "github"))


if __name__ == "__main__":
    main()
