"""Word-level hallucination labels, and what they make of a model's tokens."""

import enum
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.corpus.alignment import align
from cpmi_fairseq.corpus.span_file import read_span_file
from cpmi_fairseq.files.layouts import layout_of
from cpmi_fairseq.files.lines import read_json_lines

REFERENCE_SYSTEM = "Gold"
# Re-tokenising changes spaces and punctuation, hardly ever letters.
_LEAST_MATCH = 0.9


class TokenLabel(enum.Enum):
    NON_HALLUCINATED = "non-hallucinated"
    INITIAL = "initial"
    SUBSEQUENT = "subsequent"


@dataclass(frozen=True)
class LabelledText:
    """A summary's words, and which of them the document does not support."""

    id: str
    words: Sequence[str]
    flagged: Sequence[bool]


def read_word_labels(path: Path, system: str = REFERENCE_SYSTEM) -> dict[str, LabelledText]:
    """Labels by id, from a span CSV, a word-label JSONL or a `cpmi detect` file.

    `system` picks among the summaries of an article, where the file names their systems.
    """
    is_table = layout_of(path) in ("csv", "tsv")
    labels: dict[str, LabelledText] = {}
    systems = set()
    for id_, named, words, flagged in read_span_file(path) if is_table else _read_jsonl(path):
        systems.add(named)
        if named is None or named.lower() == system.lower():
            text = LabelledText(id_, words, flagged)
            if labels.setdefault(id_, text) != text:
                raise CpmiError(f"{path}: id {id_!r} is labelled twice, in different ways")
    if not labels:
        others = ", ".join(sorted(map(str, systems)))
        raise CpmiError(
            f"{path}: no labels" + (f" for system {system!r}, only for {others}" if others else "")
        )
    return labels


def token_labels(tokens: Sequence[str], labelled: LabelledText) -> list[TokenLabel]:
    """Label `tokens` (without the end token): hallucinated if any character of theirs is."""
    alignment = align(tokens, "".join(labelled.words))
    if alignment.match < _LEAST_MATCH:
        raise CpmiError(
            f"id {labelled.id!r}: its labels are for another text, "
            f"{' '.join(labelled.words)[:60]!r} ({alignment.match:.0%} of the letters match)"
        )
    flags = [
        flag for word, flag in zip(labelled.words, labelled.flagged, strict=True) for _ in word
    ]
    labels = []
    inside_run = False
    for start, end in alignment.spans:
        flagged = any(flags[start:end])
        if flagged:
            labels.append(TokenLabel.SUBSEQUENT if inside_run else TokenLabel.INITIAL)
        else:
            labels.append(TokenLabel.NON_HALLUCINATED)
        inside_run = flagged
    return labels


def _read_jsonl(path: Path) -> Iterator[tuple[str, str | None, list[str], list[bool]]]:
    return (_parse_labels(row, place) for place, row in read_json_lines(path))


def _parse_labels(row: Any, place: str) -> tuple[str, str | None, list[str], list[bool]]:
    if not isinstance(row, dict) or not isinstance(row.get("id"), str | int):
        raise CpmiError(f'{place}: expected an object with an "id"')
    words, flags = row.get("words"), row.get("labels", row.get("flagged"))
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise CpmiError(f'{place}: expected a list of strings under "words"')
    if not isinstance(flags, list) or len(flags) != len(words):
        raise CpmiError(f'{place}: expected one entry a word under "labels" or "flagged"')
    if not all(flag in (0, 1) for flag in flags):
        raise CpmiError(f"{place}: a label must be 0, 1, false or true")
    system = None if row.get("system") is None else str(row["system"]).strip()
    return str(row["id"]).strip(), system, words, [bool(flag) for flag in flags]
