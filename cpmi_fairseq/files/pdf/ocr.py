"""Reading a scanned page with RapidOCR."""

import functools
import math
import statistics
from itertools import chain, pairwise, zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from cpmi_fairseq.files.libraries import library
from cpmi_fairseq.files.pdf.drawings import Picture
from cpmi_fairseq.files.pdf.geometry import Box, PrintedWord, turned
from cpmi_fairseq.files.pdf.lines import rows_by_place
from cpmi_fairseq.files.pdf.raised_digits import with_raised_digits

SIDE = 2000  # Pixels along a page's longer side: 170 an inch on A4.
_LEAST_CONFIDENCE = 0.6
# Naming the files keeps RapidOCR from fetching a model, as it would for a missing or altered one.
_MODELS = {"Det": "*_det_*.onnx", "Rec": "*_rec_*.onnx"}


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
        "Global.return_word_box": True,
        "Global.return_single_char_box": True,
        "Det.limit_type": "max",
    }
    for step, pattern in _MODELS.items():
        settings[f"{step}.model_path"] = str(max(folder.glob(pattern), default=folder / pattern))
    return rapidocr.RapidOCR(params=settings)


def read_scan(ocr: Any, picture: Picture, rotation: int) -> tuple[list[PrintedWord], bool]:
    """The scan's lines of print in reading order, and whether any was too faint to read.

    A page may have been scanned sideways or upside down, so one that reads badly is turned.
    """
    tries = []
    for angle in ((rotation + turn) % 360 for turn in (0, 90, 270, 180)):
        shades = np.ascontiguousarray(np.rot90(picture.shades, -angle // 90))
        result = ocr(shades)
        if not getattr(result, "txts", None):
            break
        sizes = np.ptp(result.boxes, axis=1)
        is_read = (sizes[:, 0] > sizes[:, 1]) & (np.array(result.scores) > 0.9)
        length_read = sizes[is_read, 0].sum()
        tries.append((length_read, angle, shades, result))
        if length_read > 0.7 * sizes.max(axis=1).sum():
            break
    if not tries:
        return [], False
    _, angle, shades, result = max(tries, key=lambda each: each[0])
    found = zip_longest(result.txts, result.boxes, result.word_results, result.scores)
    legible = [
        (with_raised_digits(text, corners, characters or (), shades), corners / picture.scale)
        for text, corners, characters, score in found
        if score >= _LEAST_CONFIDENCE
    ]
    words = _placed(legible, picture.paper.turned(angle), angle) if legible else []
    return _in_columns(words), len(legible) < len(result.txts)


def _placed(found: list[tuple[str, np.ndarray]], paper: Box, angle: int) -> list[PrintedWord]:
    """Each text that OCR found as one word, placed as if the scan were not askew."""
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
        words.append(PrintedWord(" ".join(text.split()), left, right, baseline, size, angle=angle))
    return words


def _in_columns(words: list[PrintedWord]) -> list[PrintedWord]:
    """The words from top to bottom, except that two columns of prose follow one another."""
    rows = rows_by_place(words)
    for before, word in chain.from_iterable(map(pairwise, rows)):  # Boxes of two cells may overlap.
        before.right = min(before.right, word.left - 0.3 * word.size)
    words = list(chain.from_iterable(rows))
    prose = [word for word in words if len(word.text) > 25]
    if not prose:
        return words
    middle = (min(word.left for word in prose) + max(word.right for word in prose)) / 2

    def side(word: PrintedWord) -> int:
        return (word.left > middle - word.size) - (word.right < middle + word.size)

    if min(sum(side(word) == each for word in prose) for each in (-1, 1)) < 5:
        return words
    keys, section = [], 0
    for word in words:
        section += not side(word)
        keys.append((section, abs(side(word)), side(word)))
    return [words[at] for at in sorted(range(len(words)), key=keys.__getitem__)]
