"""The lines of one page, from its characters, its drawings, its fields and its scanned text."""

from dataclasses import replace
from functools import partial
from typing import Any

from cpmi_fairseq.files.pdf.characters import directions
from cpmi_fairseq.files.pdf.drawings import Drawings
from cpmi_fairseq.files.pdf.forms import FormField, add_fields
from cpmi_fairseq.files.pdf.geometry import Box, PrintedLine, PrintedWord
from cpmi_fairseq.files.pdf.lines import phrases_of, rows_of, words_of
from cpmi_fairseq.files.pdf.marks import add_marks, remove_struck
from cpmi_fairseq.files.pdf.ruled_tables import with_ruled_tables


def lines_on(
    page: Any, number: int, runs: list[PrintedWord], drawings: Drawings, fields: list[FormField]
) -> tuple[list[PrintedLine], bool]:
    """The page's lines, and whether any text was struck out.

    Text in the page's main direction comes first. Any other, such as a stamp, is an aside.
    """
    lines, has_struck = [], False
    for rank, angle in enumerate(directions(runs, page.get_rotation())):
        own = [run for run in runs if run.angle == angle]
        rows = rows_of(own)
        spaces = sum(run.after_space + run.text.count(" ") for run in own)
        has_spaces = 2 * spaces > len(own) - len(rows)
        rules = [rule.turned(angle) for rule in drawings.rules] if angle % 90 == 0 else []
        if rank:
            rows.sort(key=lambda row: round(row[0].baseline))
        else:
            add_marks(rows, drawings.marks, page)
            has_struck = remove_struck(rows, rules)
            add_fields(rows, fields, angle)
        blank = PrintedLine(
            [], number, Box.from_pdf(*page.get_bbox()).turned(angle), is_aside=rank > 0
        )
        as_line = partial(_line, blank, has_spaces)
        lines += with_ruled_tables([words_of(row) for row in rows], rules, as_line)
    return lines, has_struck


def _line(blank: PrintedLine, has_spaces: bool, words: list[PrintedWord]) -> PrintedLine:
    return replace(blank, phrases=phrases_of(words, has_spaces))
