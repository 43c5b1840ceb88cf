"""What a lower precision changes in ROUGE-L and gate decisions, and what the prior costs in it."""

import argparse
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch

from tabulate import tabulate

from benchmarks.common.stored_runs import read_documents
from cpmi_fairseq import Document, Record, Summarizer
from cpmi_fairseq.metrics.metric import MetricOptions
from cpmi_fairseq.metrics.registry import METRICS
from cpmi_fairseq.metrics.statistics import paired_bootstrap
from cpmi_fairseq.rule.objective import Objective


def summarized(summarizer: Summarizer, documents: Sequence[Document]) -> tuple[list[Record], float]:
    """The records, and the time in the prior's steps over all the other time of the same run."""
    apply, in_prior = Objective.__call__, []

    def timing_the_prior(objective: Objective, logits: Any, prior: Any, *rest: Any) -> Any:
        def timed(rows: Any) -> Any:
            began = time.perf_counter()
            log_q = prior(rows)
            in_prior.append(time.perf_counter() - began)
            return log_q

        return apply(objective, logits, timed, *rest)

    started = time.perf_counter()
    with patch.object(Objective, "__call__", timing_the_prior):
        records = summarizer.summarize(documents)
    return records, sum(in_prior) / (time.perf_counter() - started - sum(in_prior))


def changes(exact: list[Record], rounded: list[Record]) -> dict[str, str]:
    rouge = METRICS["rouge"](MetricOptions())
    tallies = ([row["rougeL"] for row in rouge.score(records)] for records in (exact, rounded))
    change = paired_bootstrap(*tallies, seed=1)
    same = steps = flips = 0
    for before, after in zip(exact, rounded, strict=True):
        same += before.tokens == after.tokens
        # Gates compare only while the prefixes agree, up to the first token that differs.
        for step, tokens in enumerate(zip(before.tokens, after.tokens, strict=False)):
            steps += 1
            flips += before.gated[step] != after.gated[step]
            if tokens[0] != tokens[1]:
                break
    return {
        "Same summary": f"{same} of {len(exact)}",
        "ROUGE-L (95%)": f"{change.difference:+.4f} ({change.low:+.4f} to {change.high:+.4f})",
        "Gates that flip": f"{flips} of {steps:,}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("model")
    add("documents", type=Path, help="JSON Lines with id, document and summary")
    add("--limit", type=int, help="the first so many")
    add("--precisions", nargs="+", default=["int8"], help="to compare with fp32")
    add("--tau", type=float)
    args = parser.parse_args()
    documents, runs, rows = read_documents(args.documents)[: args.limit], {}, []
    for precision in ("fp32", *args.precisions):
        summarizer = Summarizer.load(args.model, precision=precision, tau=args.tau, device="cpu")
        runs[precision], cost = summarized(summarizer, documents)
        row = {"Precision": precision, "The prior adds": f"{cost:.1%}"}
        rows.append(row | (changes(runs["fp32"], runs[precision]) if len(runs) > 1 else {}))
    print(tabulate(rows, "keys", "github"))


if __name__ == "__main__":
    main()
