"""A summary cut into pieces, from which the page joins the final text byte for byte.

A piece is `{text}`, which stays, or `{sentence}`, the place of a row that the reviewer may change.
Where repair removed sentences, it is `{text, restored}`: once one of them is put back, the pieces
under `restored` stand for `text`. Of those, a `{text, heads}` is a heading or a lead-in that went
with the removed sentences, and returns with any of the rows in `heads`.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from cpmi_fairseq.analysis.view.changes import Change, with_removed_sentences
from cpmi_fairseq.analysis.view.sentences import NO_CLAIM
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.text.blocks import Block, blocks

Row = dict[str, Any]
# A piece with the stretch of text that it takes up: (start, end, piece).
_Placed = tuple[int, int, dict[str, Any]]


@dataclass(frozen=True)
class _Unshortened:
    """The summary with its removed sentences, and where its claims and those start in it."""

    text: str
    claims: list[int]
    removed: list[int]


def lay_out(
    record: Record, standing: Sequence[Row], removed: Sequence[Row], changes: Sequence[Change]
) -> tuple[list[Row], list[dict[str, Any]]]:
    """All the rows in reading order, and the pieces."""
    summary = record.summary
    claims = [row for row in standing if row["verdict"] != NO_CLAIM]
    whole = _from_original(record, claims, changes) if removed else None
    whole = whole or _with_removed_last(summary, claims, removed)
    found = blocks(whole.text) if removed else []
    gaps = zip(
        _between(claims, [row["start"] for row in claims], len(summary)),
        _between(claims, whole.claims, len(whole.text)),
        [*claims, None],
        strict=True,
    )
    rows: list[Row] = []
    placed: list[_Placed] = []
    for (start, end), (old_start, old_end), claim in gaps:
        labels = [row for row in standing if start <= row["start"] < end]
        gone = [
            (at, row)
            for at, row in zip(whole.removed, removed, strict=True)
            if old_start <= at < old_end
        ]
        if gone:
            first_lines = ((row["text"].splitlines()[0], row) for row in labels)
            kept = [(whole.text.find(line, old_start), row) for line, row in first_lines]
            own = []
            for at, row in sorted([*kept, *gone], key=lambda pair: pair[0]):
                own += [_sentence(row, at, len(rows))] if row.get("isRemoved") else []
                rows.append(row)
            own += _lost_labels(found, own, old_start, summary[start:end])
            restored = list(_pieces(whole.text, old_start, old_end, own))
            placed.append((start, end, {"text": summary[start:end], "restored": restored}))
        for row in [*([] if gone else labels), *([claim] if claim else [])]:
            placed.append(_sentence(row, row["start"], len(rows)))
            rows.append(row)
    return rows, list(_pieces(summary, 0, len(summary), placed))


def _from_original(
    record: Record, claims: Sequence[Row], changes: Sequence[Change]
) -> _Unshortened | None:
    """None if the record lacks its original, or if its summary was edited since."""
    if (found := with_removed_sentences(record.original, changes)) is None:
        return None
    text, removed = found
    # A removed sentence may repeat one that was kept.
    masked = text
    for start, change in zip(removed, (each for each in changes if each.is_removal), strict=True):
        masked = masked[:start] + "\0" * len(change.text) + masked[start + len(change.text) :]
    starts, done = [], 0
    for row in claims:
        if (start := masked.find(row["text"], done)) < 0:
            return None
        starts.append(start)
        done = start + len(row["text"])
    return _Unshortened(text, starts, removed)


def _with_removed_last(summary: str, claims: Sequence[Row], removed: Sequence[Row]) -> _Unshortened:
    text, starts = summary, []
    for row in removed:
        text += " " if text and not text[-1].isspace() else ""
        starts.append(len(text))
        text += row["text"]
    return _Unshortened(text, [row["start"] for row in claims], starts)


def _between(rows: Sequence[Row], starts: Sequence[int], length: int) -> Iterator[tuple[int, int]]:
    """The stretch before each row, and the one after the last."""
    ends = (start + len(row["text"]) for row, start in zip(rows, starts, strict=True))
    return zip(itertools.chain([0], ends), [*starts, length], strict=True)


def _sentence(row: Row, start: int, place: int) -> _Placed:
    return start, start + len(row["text"]), {"sentence": place}


def _lost_labels(
    found: Sequence[Block], sentences: Sequence[_Placed], first: int, left: str
) -> list[_Placed]:
    """The blocks, from `first` on, that the removed `sentences` hang from and that `left` lacks."""
    heads: dict[Block, list[int]] = {}
    for at, _, piece in sentences:
        own = next((block for block in found if block.start <= at < block.end), None)
        for label in own.parents if own else ():
            is_claim = any(start < label.end and label.start < end for start, end, _ in sentences)
            if label.start >= first and not is_claim and label.text not in left:
                heads.setdefault(label, []).append(piece["sentence"])
    return [
        (label.start, label.end, {"text": label.text, "heads": places})
        for label, places in heads.items()
    ]


def _pieces(text: str, start: int, end: int, placed: Sequence[_Placed]) -> Iterator[dict[str, Any]]:
    """The placed pieces in order, with the rest of `text[start:end]` between them."""
    for piece_start, piece_end, piece in sorted(placed, key=lambda each: each[:2]):
        if start < piece_start:
            yield {"text": text[start:piece_start]}
        yield piece
        start = piece_end
    if start < end:
        yield {"text": text[start:end]}
