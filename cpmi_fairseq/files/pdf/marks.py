"""Shapes that change a line's text: drawn bullets, boxes to tick, and rules that strike it out."""

from bisect import bisect
from typing import Any

import numpy as np

from cpmi_fairseq.files.pdf.drawings import Picture
from cpmi_fairseq.files.pdf.geometry import Box, PrintedWord
from cpmi_fairseq.files.typography import EMPTY_BOX, TICKED_BOX

_MOST_MARKS = 500  # A page with more holds a plot.
_TICKS = ("X", "x", "✓", "✔", "✗", "✘", "×")


def add_marks(rows: list[list[PrintedWord]], marks: list[Box], page: Any) -> None:
    """Put the bullets and boxes that are drawn as shapes into the lines that they stand on."""
    if len(marks) > _MOST_MARKS:
        return
    picture = None
    for mark in sorted(marks, key=lambda mark: -mark.width):
        for row in rows:
            box = mark.turned(row[0].angle)
            if not row[0].box.top < box.centre[1] < row[0].box.bottom:
                continue
            size, inside = row[0].size, [run for run in row if box.shared_area(run.box) > 1]
            distance = min(max(run.left - box.right, box.left - run.right) for run in row)
            if box.width < 0.55 * size:
                if not inside and 0 < row[0].left - box.right < 2 * size:
                    row.insert(0, row[0].placed_beside("•", box))
                    break
            elif inside:
                if len(inside) == 1 and inside[0].text in _TICKS:
                    inside[0].text = TICKED_BOX
                break
            elif distance < 3 * size:
                picture = picture or Picture(page, 2000)
                if text := _box_as_text(picture.part(mark, inset=0.22 * mark.width)):
                    at = sum(run.left < box.left for run in row)
                    row.insert(at, row[0].placed_beside(text, box))
                break


def _box_as_text(inside: np.ndarray) -> str:
    """A ticked or an empty box. A square of one colour is the key to a chart, and has no text."""
    if not inside.size:
        return ""
    return TICKED_BOX if np.ptp(inside) > 60 else EMPTY_BOX if inside.min() > 235 else ""


def remove_struck(rows: list[list[PrintedWord]], rules: list[Box]) -> bool:
    """Take the characters that a rule strikes out from their lines, and say if there were any."""
    level = sorted(
        (rule for rule in rules if rule.width > max(3, 4 * rule.height)),
        key=lambda rule: rule.centre[1],
    )
    heights, found = [rule.centre[1] for rule in level], False
    for row in rows:
        for run in row:
            start, end = (bisect(heights, run.baseline - rise * run.size) for rise in (0.45, 0.18))
            over = [rule for rule in level[start:end] if _fits_text(rule, row)]
            if over and any(map(str.isalnum, run.text)):
                step = (run.right - run.left) / len(run.text)
                kept = "".join(
                    character
                    for at, character in enumerate(run.text)
                    if not any(r.left < run.left + (at + 0.5) * step < r.right for r in over)
                )
                found, run.text = found or kept != run.text, kept
    rows[:] = filter(None, ([run for run in row if run.text] for row in rows))
    return found


def _fits_text(rule: Box, row: list[PrintedWord]) -> bool:
    """Whether the rule stays within the line, and has an end at a word's, as no grid line does."""
    slack = row[0].size / 3
    return row[0].left - slack < rule.left < rule.right < row[-1].right + slack and any(
        abs(rule.left - run.left) < slack or abs(rule.right - run.right) < slack for run in row
    )
