"""Telling which pages are scans, and reading them with RapidOCR."""

import functools
import math
import statistics
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from cpmi_fairseq.files.libraries import library
from cpmi_fairseq.files.pdf.drawings import Drawings, Picture
from cpmi_fairseq.files.pdf.geometry import Box, Word, turned
from cpmi_fairseq.files.pdf.lines import rows_by_place

SIDE = 2000  # Pixels along a page's longer side: 170 an inch on A4.
_LEAST_CONFIDENCE = 0.6
# Naming the files keeps RapidOCR from fetching a model, as it would for a missing or altered one.
_MODELS = {"Det": "*_det_*.onnx", "Rec": "*_rec_*.onnx"}


def may_be_scan(runs: list[Word], drawings: Drawings, paper: Box) -> bool:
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


def picture_of(page: Any, runs: list[Word], side: int) -> Picture:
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


def engine(name: object) -> Any:
    for module in ("onnxruntime", "cv2"):  # RapidOCR imports these only when it runs.
        library(module, name)
    return _engine(library("rapidocr", name))


@functools.cache
def _engine(rapidocr: Any) -> Any:
    folder = Path(rapidocr.__file__).with_name("models")
    settings = {
        # As a string, since the omegaconf that fairseq needs cannot hold RapidOCR's own Path.
        "Global.model_root_dir": str(folder),
        "Global.log_level": "critical",
        "Global.text_score": 0.0,
        "Global.use_cls": False,
        "Det.limit_type": "max",
    }
    for step, pattern in _MODELS.items():
        settings[f"{step}.model_path"] = str(max(folder.glob(pattern), default=folder / pattern))
    return rapidocr.RapidOCR(params=settings)


def read_scan(ocr: Any, picture: Picture, rotation: int) -> tuple[list[Word], bool]:
    """The scan's lines of print in reading order, and whether any was too faint to read.

    A page may have been scanned sideways or upside down, so one that reads badly is turned.
    """
    tries = []
    for angle in ((rotation + turn) % 360 for turn in (0, 90, 270, 180)):
        result = ocr(np.ascontiguousarray(np.rot90(picture.shades, -angle // 90)))
        if not getattr(result, "txts", None):
            break
        found = list(zip(result.txts, result.boxes / picture.scale, result.scores, strict=True))
        lengths = [np.ptp(corners, axis=0) for _, corners, _ in found]
        level = [
            max(length) * (length[0] > length[1] and score > 0.9)
            for length, (_, _, score) in zip(lengths, found, strict=True)
        ]
        tries.append((sum(level), angle, found))
        if sum(level) > 0.7 * sum(map(max, lengths)):
            break
    if not tries:
        return [], False
    _, angle, found = max(tries, key=lambda each: each[0])
    legible = [(text, corners) for text, corners, score in found if score >= _LEAST_CONFIDENCE]
    words = _placed(legible, picture.paper.turned(angle), angle) if legible else []
    return _in_columns(words), len(legible) < len(found)


def _placed(found: list[tuple[str, np.ndarray]], paper: Box, angle: int) -> list[Word]:
    longer = sorted(found, key=lambda each: len(each[0]))[len(found) // 2 :]
    edges = [corners[1] - corners[0] for _, corners in longer]
    skew = statistics.median(math.degrees(math.atan2(-down, across)) for across, down in edges)
    boxes = [Box.around([turned(x, y, skew) for x, y in corners.tolist()]) for _, corners in found]
    usual = statistics.median(box.height for box in boxes)
    words = []
    for (text, _), box in zip(found, boxes, strict=True):
        # A box's height varies with the letters in it, so only much larger type counts as such.
        size = round(0.8 * (box.height if box.height > 1.45 * usual else usual), 1)
        left, right = paper.left + box.left + size / 5, paper.left + box.right - size / 5
        baseline = paper.top + box.centre[1] + 0.3 * size
        words.append(Word(" ".join(text.split()), left, right, baseline, size, angle=angle))
    return words


def _in_columns(words: list[Word]) -> list[Word]:
    """From top to bottom, but two columns of prose one after the other."""
    rows = rows_by_place(words)
    for before, word in chain.from_iterable(map(pairwise, rows)):  # Boxes of two cells may overlap.
        before.right = min(before.right, word.left - 0.3 * word.size)
    words = list(chain.from_iterable(rows))
    prose = [word for word in words if len(word.text) > 25]
    if not prose:
        return words
    middle = (min(word.left for word in prose) + max(word.right for word in prose)) / 2

    def side(word: Word) -> int:
        return (word.left > middle - word.size) - (word.right < middle + word.size)

    if min(sum(side(word) == each for word in prose) for each in (-1, 1)) < 5:
        return words
    keys, section = [], 0
    for word in words:
        section += not side(word)
        keys.append((section, abs(side(word)), side(word)))
    return [words[at] for at in sorted(range(len(words)), key=keys.__getitem__)]
