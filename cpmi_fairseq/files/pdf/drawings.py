"""What a page draws besides text: rules, pictures, bullets and boxes to tick."""

import ctypes
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from cpmi_fairseq.files.pdf.geometry import Box

_THICKEST_RULE = 2.5
_LARGEST_MARK = 20


@dataclass
class Drawings:
    """The shapes and pictures on a page.

    `marks` are small shapes, about as wide as high. `pixels` counts those of all the pictures.
    """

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
