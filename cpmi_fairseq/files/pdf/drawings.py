"""What a page draws besides text: rules, pictures, bullets and boxes to tick."""

import ctypes
import math
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from cpmi_fairseq.files.pdf.geometry import Box, Word

_THICKEST_RULE = 2.5
_LARGEST_MARK = 20
_MOST_MARKS = 500  # A page with more holds a plot.
_TICKS = ("X", "x", "✓", "✔", "✗", "✘", "×")


@dataclass
class Drawings:
    """`marks` are small shapes, about as wide as high. `pixels` are those of all the pictures."""

    rules: list[Box] = field(default_factory=list)
    marks: list[Box] = field(default_factory=list)
    pictures: list[Box] = field(default_factory=list)
    pixels: int = 0
    shapes: int = 0
    has_hidden_text: bool = False


def drawings_on(page: Any) -> Drawings:
    from pypdfium2 import PdfMatrix, raw

    found, matrices = Drawings(), [PdfMatrix()]
    for each in page.get_objects():
        if each.type == raw.FPDF_PAGEOBJ_TEXT:
            mode = raw.FPDFTextObj_GetTextRenderMode(each.raw)
            found.has_hidden_text |= mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE
            continue
        outer = matrices[each.level]
        if each.type == raw.FPDF_PAGEOBJ_FORM:
            matrices[each.level + 1 :] = [each.get_matrix().multiply(outer)]
        elif each.type == raw.FPDF_PAGEOBJ_IMAGE:
            found.pictures.append(Box.from_pdf(*outer.on_rect(*each.get_bounds())))
            found.pixels += math.prod(each.get_px_size())
        elif each.type == raw.FPDF_PAGEOBJ_PATH:
            _add_path(found, each.raw, each.get_matrix().multiply(outer))
    return found


def _add_path(found: Drawings, path: Any, matrix: Any) -> None:
    from pypdfium2 import raw

    fill, is_stroked = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, fill, is_stroked)
    for points in _outlines(path, matrix):
        found.shapes += 1
        box = Box.around(points)
        short, long = sorted((box.width, box.height))
        if short > 2 and 0.85 * long < short < _LARGEST_MARK and len(points) > 3:
            found.marks.append(box)
        if short <= _THICKEST_RULE:
            found.rules.append(box)
        elif is_stroked:
            sides = (Box.around(list(ends)) for ends in pairwise(points))
            found.rules += [side for side in sides if min(side.width, side.height) < 0.5]


def _outlines(path: Any, matrix: Any) -> Iterator[list[tuple[float, float]]]:
    from pypdfium2 import raw

    points: list[tuple[float, float]] = []
    x, y = ctypes.c_float(), ctypes.c_float()
    for at in range(raw.FPDFPath_CountSegments(path)):
        segment = raw.FPDFPath_GetPathSegment(path, at)
        if points and raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_MOVETO:
            yield points
            points = []
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        across, up = matrix.on_point(x.value, y.value)
        points.append((across, -up))
    if points:
        yield points


class Picture:
    """A page in shades of grey, unturned, with `side` pixels along its longer side."""

    def __init__(self, page: Any, side: int) -> None:
        self.paper = Box.from_pdf(*page.get_bbox())
        self.scale = side / max(self.paper.width, self.paper.height)
        upright = -page.get_rotation() % 360
        bitmap = page.render(self.scale, upright, grayscale=True, may_draw_forms=False)
        self.shades = bitmap.to_numpy().reshape(bitmap.height, bitmap.width).copy()

    def part(self, box: Box, inset: float = 0) -> np.ndarray:
        left, top = box.left - self.paper.left + inset, box.top - self.paper.top + inset
        edges = (top, top + box.height - 2 * inset, left, left + box.width - 2 * inset)
        first, last, start, end = (max(0, round(edge * self.scale)) for edge in edges)
        return self.shades[first:last, start:end]


def add_marks(rows: list[list[Word]], marks: list[Box], page: Any) -> None:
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
                    inside[0].text = "☒"
                break
            elif distance < 3 * size:
                picture = picture or Picture(page, 2000)
                if text := _box_as_text(picture.part(mark, inset=0.22 * mark.width)):
                    at = sum(run.left < box.left for run in row)
                    row.insert(at, row[0].placed_beside(text, box))
                break


def _box_as_text(inside: np.ndarray) -> str:
    """Nothing for a square of one colour, which is the key to a chart."""
    if not inside.size:
        return ""
    return "☒" if np.ptp(inside) > 60 else "☐" if inside.min() > 235 else ""


def remove_struck(rows: list[list[Word]], rules: list[Box]) -> bool:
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


def _fits_text(rule: Box, row: list[Word]) -> bool:
    """Whether the rule stays within the line, and has an end at a word's, as no grid line does."""
    slack = row[0].size / 3
    return row[0].left - slack < rule.left < rule.right < row[-1].right + slack and any(
        abs(rule.left - run.left) < slack or abs(rule.right - run.right) < slack for run in row
    )
