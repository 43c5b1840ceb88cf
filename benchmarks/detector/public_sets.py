"""Readers of the public sets. People labelled all but FactCG's, which a model made."""

import difflib
import random
import re
from collections.abc import Iterator
from pathlib import Path

from benchmarks.detector import edits
from benchmarks.detector.summaries import Fault, Summary, rows_of
from cpmi_fairseq.text.segments import claims
from cpmi_fairseq.text.words import terms

# Their spans are whole sentences.
_BY_SENTENCE = ("dialogue", "tofueval")


def marked(data: Path, genre: str, split: str) -> list[Summary]:
    found = []
    for row in _labelled(data, genre, split):
        kind = row.get("kind") or ""
        is_contradicted = True if kind.startswith(("intrinsic", "coreference")) else None
        faults = tuple(Fault(*span, is_contradicted, kind=kind) for span in row["spans"])
        marks_words = genre not in _BY_SENTENCE or row["faithful"]
        found.append(Summary(genre, row["document"], row["summary"], faults, marks_words))
    return found


def unmarked(data: Path, genre: str, split: str) -> list[Summary]:
    """A row's `kind` names the set that it was taken from."""
    return [
        Summary.unmarked(row.get("kind", genre), row["document"], row["summary"], row["faithful"])
        for row in _labelled(data, genre, split)
    ]


def defacto(data: Path, split: str) -> list[Summary]:
    """The faulty words are those that the raters' correction drops."""
    found = []
    for row in _labelled(data, "defacto", split):
        text, faithful = row["summary"], row["faithful"]
        dropped = () if faithful else _changed(text, row["corrected"])
        marks_words = faithful or 0 < len(dropped) <= 0.6 * len(text.split())
        spans = dropped if marks_words else ((0, len(text)),)
        faults = tuple(Fault(*span, bool(row["intrinsic"])) for span in spans)
        evidence = row.get("evidence") or ""
        found.append(Summary("defacto", row["document"], text, faults, marks_words, evidence))
    return found


def summedits(data: Path) -> Iterator[Summary]:
    """The one sentence that an edit changed. Its new words are the faulty ones."""
    for row in _labelled(data, "summedits", "train"):
        kept = {each.text for each in claims(row["original"])}
        edited = [each.text for each in claims(row["summary"]) if each.text not in kept]
        if len(edited) == 1 and (spans := _changed(edited[0], row["original"])):
            faults = () if row["faithful"] else tuple(Fault(*span) for span in spans)
            yield Summary("summedits", row["document"], edited[0], faults)


def scripted(data: Path) -> Iterator[tuple[str, Summary]]:
    """XSum's sentences as a script changed them, each with the kind of change."""
    for row in rows_of(data / "xsum-sample" / "train.jsonl")[:1500]:
        for kind, source, (text, spans) in edits.edits(row["document"]):
            faults = tuple(Fault(*span, kind not in ("first name", "place")) for span in spans)
            yield kind, Summary("scripted", source, text, faults)


def maynez(data: Path, parity: int) -> list[Summary]:
    """One system's summary of each article, drawn by the article's id."""
    labelled: dict[str, list[dict]] = {}
    for row in rows_of(data / "xsum-faith" / "word_labels.jsonl"):
        labelled.setdefault(row["id"], []).append(row)
    found = []
    for article in rows_of(data / "xsum-faith" / "articles.jsonl"):
        if int(article["id"]) % 2 == parity:
            row = random.Random(article["id"]).choice(labelled[article["id"]])
            text = " ".join(row["words"])
            words = zip(re.finditer(r"\S+", text), row["labels"], strict=True)
            faults = tuple(Fault(*word.span()) for word, label in words if label)
            found.append(Summary("maynez", article["document"], text, faults))
    return found


def _labelled(data: Path, genre: str, split: str) -> list[dict]:
    return rows_of(data / "human-labels" / f"{genre}.{split}.jsonl")


def _changed(text: str, other: str) -> tuple[tuple[int, int], ...]:
    """The words of `text` that `other` lacks at that place."""
    words = list(re.finditer(r"\S+", text))
    ours, theirs = ([tuple(terms(word)) for word in each.split()] for each in (text, other))
    blocks = difflib.SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    return tuple(
        word.span()
        for tag, start, end, _, _ in blocks
        if tag != "equal"
        for word in words[start:end]
    )
