"""Checks CUDA and fp16 against fp32 on the CPU, and times them. A failure gives status 1."""

import argparse
import itertools
import time
from pathlib import Path

import torch
from tabulate import tabulate

from benchmarks.engine.speed import FLAN
from cpmi_fairseq import CpmiError, Summarizer
from cpmi_fairseq.core.settings import DEFAULT_MODEL
from cpmi_fairseq.engine.devices import pick_device
from cpmi_fairseq.files.documents import DocumentFile

SMOL = "HuggingFaceTB/SmolLM2-360M-Instruct"
# So that the prior and the penalties run too.
RULE = {"tau": 2.5, "name_penalty": 1.0, "max_len": 60}
# The most that log p may differ on average, and the least share of summaries that must be the same.
TOLERANCES = {"fp32": (1e-3, 0.75), "fp16": (0.02, 0.0), "bf16": (0.1, 0.0)}


def compare(model: str, texts: list[str], device: str, half: str) -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    for place, precision in (("cpu", "fp32"), (device, "fp32"), (device, half)):
        summarizer = Summarizer.load(model, device=place, precision=precision, **RULE)
        summarizer.summarize(texts[:1])
        started = time.perf_counter()
        summaries = [record.summary for record in summarizer.summarize(texts)]
        seconds = time.perf_counter() - started
        if not rows:
            expected, cpu_seconds = summaries, seconds
        logprobs = torch.tensor([x for r in summarizer.score(texts, expected) for x in r.logprob])
        if not rows:
            expected_logprobs = logprobs
        gap = float((logprobs - expected_logprobs).abs().mean())
        same = sum(a == b for a, b in zip(summaries, expected, strict=True)) / len(texts)
        most_gap, least_same = TOLERANCES[precision]
        figures = {"Speed over the CPU": cpu_seconds / seconds, "Same": same, "log p differs": gap}
        passes = gap <= most_gap and same >= least_same
        rows.append({"Model": model, "On": f"{place}, {precision}", **figures, "Passes": passes})
    return rows[1:]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("input", type=Path, help="the articles")
    add("--limit", type=int, default=16)
    add("--models", nargs="+", default=[DEFAULT_MODEL, FLAN, SMOL])
    add("--device", default="cuda")
    add("--half", choices=("fp16", "bf16"), default="fp16")
    args = parser.parse_args()
    try:
        pick_device(args.device, args.half)
    except CpmiError as error:
        parser.error(str(error))
    texts = [each.text for each in itertools.islice(DocumentFile(args.input), args.limit)]
    rows = [row for model in args.models for row in compare(model, texts, args.device, args.half)]
    print(tabulate(rows, "keys", "github", floatfmt=".3g"))
    return int(not all(row["Passes"] for row in rows))


if __name__ == "__main__":
    raise SystemExit(main())
