"""Maynez et al.'s hallucinated spans, turned into a majority label for each word."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.files.tables import read_table

_COLUMNS = (
    "bbcid",
    "system",
    "summary",
    "hallucinated_span",
    "hallucinated_span_start",
    "worker_id",
)
_NO_SPAN = ("", "NULL")


@dataclass
class _Votes:
    summary: str
    words_by_rater: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))

    def majority(self) -> list[bool]:
        raters = self.words_by_rater.values()
        return [
            2 * sum(word in marked for marked in raters) > len(raters)
            for word in range(len(self.summary.split()))
        ]


def read_span_file(path: Path) -> Iterator[tuple[str, str, list[str], list[bool]]]:
    """Yield (id, system, words, flagged). A word is flagged if most of its raters marked it."""
    summaries: dict[tuple[str, str], _Votes] = {}
    for place, row in read_table(path, path, ("bbcid",)):
        for column in _COLUMNS:
            if column not in row:
                raise CpmiError(f"{path}: the span file has no column named {column}")
        key = (row["bbcid"].strip(), row["system"].strip())
        votes = summaries.setdefault(key, _Votes(row["summary"]))
        if row["summary"].split() != votes.summary.split():
            raise CpmiError(f"{place}: an earlier row gives another summary for this id and system")
        votes.words_by_rater[row["worker_id"].strip()] |= _marked_words(row, place)
    for (id_, system), votes in summaries.items():
        yield id_, system, votes.summary.split(), votes.majority()


def _marked_words(row: dict[str, str], place: str) -> set[int]:
    """The words that the row's span touches.

    Most stated offsets are wrong, since they count a line break before the summary and not the
    backslashes in it. So the span's text decides, as whole words where it can, and the offset
    only chooses among repeats.
    """
    if row["hallucinated_span"].strip() in _NO_SPAN:
        return set()
    summary = row["summary"]
    span = row["hallucinated_span"].strip().removeprefix(r"\n").removesuffix(r"\n").strip()
    try:
        stated = float(row["hallucinated_span_start"])
    except ValueError:
        raise CpmiError(f"{place}: hallucinated_span_start is not a number") from None
    as_words, anywhere = rf"(?<!\w)(?={re.escape(span)}(?!\w))", f"(?={re.escape(span)})"
    starts = _starts(as_words, summary) or _starts(anywhere, summary)
    if not starts:
        raise CpmiError(f"{place}: the span is not in the summary")
    start = min(starts, key=lambda at: abs(at + 1 - summary.count("\\", 0, at) - stated))
    return {
        index
        for index, word in enumerate(re.finditer(r"\S+", summary))
        if max(word.start(), start) < min(word.end(), start + len(span))
    }


def _starts(pattern: str, text: str) -> list[int]:
    return [found.start() for found in re.finditer(pattern, text)]
