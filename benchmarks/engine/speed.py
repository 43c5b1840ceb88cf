"""Our speed over that of other engines on the same articles.

The engines of a case take turns, each in a process of its own, with loading left out.
"""

import argparse
import itertools
import os
import re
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
from benchmarks.engine.processes import (
    fresh_process,
    in_fresh_process,
    own_peak_megabytes,
    processor,
)
from benchmarks.engine.turns import speed_over, stored
from cpmi_fairseq.core.settings import DEFAULT_MODEL, Settings
from cpmi_fairseq.files.documents import DocumentFile

FLAN, GRANITE = "google/flan-t5-base", "ibm-granite/granite-3.3-2b-instruct"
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
    """`changes` are to the model's own settings."""

    name: str
    model: str
    precision: str
    articles: int
    peers: Sequence[Engine]
    changes: dict[str, Any] = field(default_factory=dict)
    ours: Sequence[Engine] = (Engine("the decoder", engines.ours),)


def cases(gguf: Path | None) -> Iterator[Case]:
    ctranslate = partial(Engine, "CTranslate2", engines.ctranslate)
    both = (*Case.ours, Engine("the checked default", engines.checked))
    flan = {"beam": 5, "tau": 2.67}  # This gates a fifth of its steps.
    for precision in ("fp32", "int8"):
        yield Case("bart", DEFAULT_MODEL, precision, 32, [ctranslate((2, 4, 8))], ours=both)
        yield Case("flan", FLAN, precision, 16, [ctranslate((1, 2, 4, 8))], flan)
    if gguf:
        llama = Engine("llama.cpp", partial(engines.llama_cpp, gguf=gguf), (8,))
        yield Case("granite", GRANITE, "int8", 8, [llama], {"preset": "beam"})
    guided = [Engine("transformers' guidance", engines.hugging_face, (1,))]
    yield Case("cad", FLAN, "fp32", 4, guided, {"preset": "cad", "beam": 1})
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


def timed(articles: list[str], size: int | None) -> tuple[float, int, int]:
    """Seconds, tokens, and the process's peak memory so far."""
    started = time.perf_counter()
    tokens = _loaded[0](articles, size)
    return time.perf_counter() - started, tokens, own_peak_megabytes()


def sweep(seconds_with: Callable[[Any], float], sizes: Sequence[Any]) -> list[tuple[float, Any]]:
    """The seconds with each batch size, up to the first that is clearly past the best."""
    trials = []
    for size in sizes:
        trials.append((seconds_with(size), size))
        if trials[-1][0] > PAST_THE_BEST * min(trials)[0]:
            break
    return trials


def race(case: Case, articles: list[str], folder: Path, repeats: int) -> dict[str, Any]:
    """For each engine: its batch size, and what `timed` gave in each turn."""
    work = engines.Work(case.model, case.precision, in_fresh_process(own_settings, case))
    runners = [*case.ours, *case.peers]
    with ExitStack() as stack:
        workers = {engine.name: stack.enter_context(fresh_process()) for engine in runners}

        def run(name: str, texts: list[str], size: int | None) -> tuple[float, int, int]:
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
    for pair in itertools.product(case.ours, case.peers):
        own, peer = (results[engine.name] for engine in pair)
        seconds, tokens, peaks = zip(
            *(zip(*each["turns"], strict=True) for each in (own, peer)), strict=True
        )
        yield {
            "Case": f"{case.name}, {case.precision}, {case.articles} articles, {pair[0].name}",
            "Peer": f"{pair[1].name}, batch {peer['batch']}",
            "Our speed over it": speed_over(*seconds),
            "Seconds": "; ".join(f"{median(each):.1f}" for each in seconds),
            "Tokens": "; ".join(str(each[0]) for each in tokens),
            "Peak MB": "; ".join(str(max(each)) for each in peaks),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("input", type=Path, help="the articles")
    add("folder", type=Path, help="where finished cases are kept, so that a run resumes")
    add("--only", default="", help="a regular expression for the cases, such as ^bart-int8")
    add("--avx2", action="store_true", help="hold us and CTranslate2 to AVX2")
    add("--repeats", type=int, default=3)
    add("--gguf", type=Path, help=f"{GRANITE} in Q8_0, to add llama-cpp-python as a peer")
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
