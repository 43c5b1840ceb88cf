"""The project's own data, in `pairs/` and `working/`. A language model wrote and labelled it."""

import re
from collections.abc import Iterator
from pathlib import Path

from benchmarks.detector.summaries import Fault, Summary, rows_of

PAIRS, WORKING = (Path(__file__).with_name(name) for name in ("pairs", "working"))

_MARKED = re.compile(r"\[\[(.+?)\]\]")


def twins() -> Iterator[tuple[Summary, Summary]]:
    """Each true text with its false twin. Only the last sentence of either is labelled."""
    for row in _rows(PAIRS, "*"):
        genre = next((name for name in ("context", "short") if row["id"].startswith(name)), "pairs")
        for pair in row["pairs"]:
            true = Summary(genre, row["document"], pair["true"], evidence=pair["evidence"])
            labels = [pair] * pair["false"].count("[[")
            yield true, _unbracketed(genre, row["document"], pair["false"], labels)


def hard_truths() -> list[Summary]:
    rows = _rows(PAIRS, "*")
    return [Summary("truths", r["document"], each["text"]) for r in rows for each in r["true"]]


def working(split: str) -> list[Summary]:
    """Whole summaries of longer documents, with planted errors."""
    rows = _rows(WORKING, f"{split}*")
    return [_unbracketed("working", r["document"], r["summary"], r["faults"]) for r in rows]


def _unbracketed(genre: str, document: str, marked: str, labels: list[dict]) -> Summary:
    faults = []
    for n, (mark, label) in enumerate(zip(_MARKED.finditer(marked), labels, strict=True)):
        place = mark.start() - 4 * n, mark.end() - 4 * (n + 1)
        is_contradicted = label["verdict"] == "contradicted"
        faults.append(Fault(*place, is_contradicted, label["evidence"], label["kind"]))
    return Summary(genre, document, _MARKED.sub(r"\1", marked), tuple(faults))


def _rows(folder: Path, name: str) -> list[dict]:
    return [row for path in sorted(folder.glob(f"{name}.jsonl")) for row in rows_of(path)]
