"""What a lower precision changes: ROUGE-L, and gate decisions on the same tokens."""

import argparse
from pathlib import Path

from cpmi_fairseq.files.results import read_results
from cpmi_fairseq.metrics.metric import MetricOptions
from cpmi_fairseq.metrics.registry import METRICS
from cpmi_fairseq.metrics.statistics import paired_bootstrap


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exact", type=Path, help="results of cpmi summarize in fp32")
    parser.add_argument("rounded", type=Path, help="the same at another precision")
    args = parser.parse_args()
    exact, rounded = list(read_results(args.exact)), list(read_results(args.rounded))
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
    print(f"{len(exact)} articles, {same} identical summaries")
    print(f"ROUGE-L {change.difference:+.4f} (95%: {change.low:+.4f} to {change.high:+.4f})")
    print(f"{flips} of {steps:,} gate decisions flip ({flips / steps:.2%})")


if __name__ == "__main__":
    main()
