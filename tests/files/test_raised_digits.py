"""Only a digit whose own ink stands high becomes a superscript. Rectangles stand for the ink."""

import numpy as np
import pytest

from cpmi_fairseq.files.pdf.raised_digits import with_raised_digits

FOUR = (10, 10, 22, 30)
RAISED = (26, 8, 34, 21)


def corners(left, right):
    return np.array([[left, 0], [right, 0], [right, 40], [left, 40]])


@pytest.mark.parametrize(
    ("ink", "text"),
    [
        pytest.param([FOUR, RAISED], "4²", id="raised"),
        pytest.param([FOUR, RAISED, (0, 33, 200, 35)], "4²", id="underlined"),
        pytest.param([FOUR, (25, 10, 37, 30)], "42", id="on the line"),
        pytest.param([(10, 14, 22, 36), (25, 9, 37, 30)], "42", id="old-style, ascending"),
        pytest.param([(10, 14, 22, 36), (25, 17, 37, 28)], "42", id="old-style, short"),
        pytest.param([FOUR, (25, 10, 37, 21), (25, 26, 37, 30)], "42", id="broken in two"),
        pytest.param([(10, 8, 22, 32), (28, 8, 31, 17)], "42", id="an apostrophe"),
        pytest.param([(10, 16, 22, 30), (26, 6, 34, 24)], "42", id="larger than its host"),
        pytest.param([FOUR, RAISED, (50, 9, 53, 12), (60, 9, 63, 12)], "42", id="faint print"),
        pytest.param([], "42", id="no ink"),
    ],
)
def test_the_second_digit(ink, text):
    shades = np.full((40, 200), 255, np.uint8)
    for left, top, right, bottom in ink:
        shades[top:bottom, left:right] = 0
    characters = [("4", 1, corners(9, 23)), ("2", 1, corners(23, 37))]
    assert with_raised_digits("42", corners(0, 200), characters, shades) == text
