"""The project's own hard sentences, in `pairs/`. A language model wrote and labelled them."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).with_name("pairs")

_MARKED = re.compile(r"\[\[(.+?)\]\]")


@dataclass(frozen=True)
class Written:
    """A sentence about `document`. It is false just if it has `spans`, the words at fault."""

    document: str
    text: str
    kind: str
    spans: tuple[tuple[int, int], ...] = ()
    evidence: str = ""


def twins() -> Iterator[tuple[Written, Written]]:
    """Each true sentence with its false twin."""
    for row in _rows():
        for pair in row["pairs"]:
            marks = enumerate(_MARKED.finditer(pair["false"]))
            spans = tuple((mark.start() - 4 * n, mark.end() - 4 * (n + 1)) for n, mark in marks)
            texts = (pair["true"], ()), (_MARKED.sub(r"\1", pair["false"]), spans)
            true, false = (
                Written(row["document"], text, pair["kind"], at, pair["evidence"])
                for text, at in texts
            )
            yield true, false


def hard_truths() -> Iterator[Written]:
    for row in _rows():
        yield from (Written(row["document"], each["text"], each["kind"]) for each in row["true"])


def _rows() -> Iterator[dict]:
    for path in sorted(FOLDER.glob("*.jsonl")):
        yield from map(json.loads, path.read_text(encoding="utf-8").splitlines())
