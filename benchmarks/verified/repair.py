"""`cpmi repair`, with no summarizer, judged by the spans that RAGTruth's raters marked."""

import argparse
import json
import random
import re
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.common.stored_runs import share
from cpmi_fairseq import Record, Repairer
from cpmi_fairseq.text.segments import claims


def is_gone(span: range, record: Record) -> bool:
    """Whether most of the span's words were removed with their sentence, or trimmed out of it."""
    left = []
    for word in re.compile(r"\w+").finditer(record.original, span.start, span.stop):
        own = (each for each in record.changes if each["start"] <= word.start() < each["end"])
        change = next(own, None)
        is_trimmed = change is not None and change["action"] == "trimmed"
        left.append(change is None or (is_trimmed and word[0] in change["replacement"]))
    return 2 * sum(left) < len(left)


def tally(row: dict[str, Any], record: Record) -> Counter[str]:
    spans = [range(*span) for span in row["spans"]]
    changed = {change["start"] for change in record.changes}
    faithful = [
        sentence
        for sentence in claims(row["summary"])
        if not any(span.start < sentence.end and sentence.start < span.stop for span in spans)
    ]
    return Counter(change["action"] for change in record.changes) + Counter(
        spans=len(spans),
        gone=sum(is_gone(span, record) for span in spans),
        faithful=len(faithful),
        untouched=sum(sentence.start not in changed for sentence in faithful),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, help="ragtruth.test.jsonl, or its dev file")
    parser.add_argument("--max-risk", type=float, help="default: the detector's threshold")
    parser.add_argument("--limit", type=int, help="a seeded sample of so many summaries")
    args = parser.parse_args()
    repairer = Repairer.load(max_risk=args.max_risk)
    lines = args.labels.read_text(encoding="utf-8").splitlines()
    rows = list(map(json.loads, random.Random(0).sample(lines, len(lines))))[: args.limit]
    counts = sum((tally(r, repairer.repair(r["document"], r["summary"])) for r in rows), Counter())
    print(f"Faulty spans gone: {share(counts['gone'], counts['spans'])}")
    print(f"Faithful sentences untouched: {share(counts['untouched'], counts['faithful'])}")
    print(", ".join(f"{counts[action]} {action}" for action in ("trimmed", "quoted", "dropped")))


if __name__ == "__main__":
    main()
