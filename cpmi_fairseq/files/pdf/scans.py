"""Telling which pages are scans, and which are only blank or hold a photograph."""

from typing import Any

import numpy as np

from cpmi_fairseq.files.pdf.drawings import Drawings, Picture
from cpmi_fairseq.files.pdf.geometry import Box, PrintedWord


def may_be_scan(runs: list[PrintedWord], drawings: Drawings, paper: Box) -> bool:
    """Whether pictures or outlines fill the page, with no more text on them than a stamp has."""
    if drawings.has_hidden_text and runs:  # Another program has done the OCR.
        return False
    if not runs and drawings.pictures:
        return True
    is_bare = sum(len(run.text) for run in runs) < 200
    if is_bare and drawings.shapes - len(drawings.rules) > 300:
        return True
    share = share_of_pictures(drawings, paper)
    if share <= (0.1 if is_bare else 0.3):
        return False
    corners = [corner for box in drawings.pictures for corner in (box[:2], box[2:])]
    region = Box.around(corners)
    written = sum(region.shared_area(run.box.turned(-run.angle)) for run in runs)
    return written < 0.05 * share * paper.width * paper.height


def share_of_pictures(drawings: Drawings, paper: Box) -> float:
    return min(1, sum(map(paper.shared_area, drawings.pictures)) / (paper.width * paper.height))


def picture_of(page: Any, runs: list[PrintedWord], side: int) -> Picture:
    """The page without the text that has been read already."""
    picture = Picture(page, side)
    paper_shade = np.median(picture.shades)
    for run in runs:
        picture.part(run.box.turned(-run.angle), inset=-0.15 * run.size)[:] = paper_shade
    return picture


def is_blank(picture: Picture) -> bool:
    paper_shade = np.median(picture.shades)
    return bool(paper_shade > 200 and picture.shades.min() > paper_shade - 20)


def is_photograph(picture: Picture, boxes: list[Box]) -> bool:
    """Whether the pictures have many shades. In a scan, most pixels have that of the paper."""
    shades = np.concatenate([picture.part(box).ravel() for box in boxes] or [np.zeros(0)])
    return bool(shades.size and np.mean(abs(shades - np.median(shades)) < 25) < 0.5)
