"""The lines of one page, from its characters, its drawings, its fields and its scanned text."""

from bisect import bisect
from collections import Counter
from typing import Any

from cpmi_fairseq.files.pdf.drawings import Drawings, add_marks
from cpmi_fairseq.files.pdf.forms import Field, add_fields
from cpmi_fairseq.files.pdf.geometry import Box, Line, Word
from cpmi_fairseq.files.pdf.lines import phrases_of, rows_of, words_of
from cpmi_fairseq.files.pdf.ruled_tables import with_ruled_tables


def lines_on(
    page: Any, number: int, runs: list[Word], drawings: Drawings, fields: list[Field]
) -> list[Line]:
    """The text that runs in the page's main direction, and then, as asides, any other."""
    lengths: Counter[int] = Counter()
    for run in runs:
        lengths[run.angle] += len(run.text)
    lines = []
    for rank, (angle, _) in enumerate(lengths.most_common() or [(0, 0)]):
        own = [run for run in runs if run.angle == angle]
        rows = rows_of(own)
        if not rank:
            add_marks(rows, drawings.marks, page)
            add_fields(rows, fields, angle)
        paper = Box.from_pdf(*page.get_bbox()).turned(angle)
        rules = [rule.turned(angle) for rule in drawings.rules] if angle % 90 == 0 else []
        words = _words(rows, rules)
        has_spaces = 2 * sum(run.after_space for run in own) > len(own) - len(rows)

        def as_line(
            row: list[Word], paper: Box = paper, spaced: bool = has_spaces, rank: int = rank
        ) -> Line:
            return Line(phrases_of(row, spaced), number, paper, is_aside=rank > 0)

        lines += with_ruled_tables(words, rules, as_line)
    return lines


def _words(rows: list[list[Word]], rules: list[Box]) -> list[list[Word]]:
    level = sorted((rule for rule in rules if rule.width > 3), key=lambda rule: rule.top)
    tops = [rule.top for rule in level]
    spans = (max(row, key=lambda run: run.size).box for row in rows)
    return [
        words_of(row, level[bisect(tops, box.top) : bisect(tops, box.bottom)])
        for row, box in zip(rows, spans, strict=True)
    ]
