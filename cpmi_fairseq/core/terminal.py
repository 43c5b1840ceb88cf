"""Showing users' text on a terminal, which would obey any control characters in it."""

import re
import unicodedata

# These embed, override or isolate a direction, and so can reorder any text after them.
DIRECTION_CONTROLS = (*range(0x202A, 0x202F), *range(0x2066, 0x206A))
# These act as invisible letters. Arabic and Hebrew need them around numbers and punctuation.
DIRECTION_MARKS = (0x061C, 0x200E, 0x200F)

# Unicode has a picture for each ASCII control (␛ for escape), but none for those after them.
_SHOWN = {
    **{code: chr(0x2400 + code) for code in range(0x20) if chr(code) not in "\t\n"},
    0x7F: "␡",
    **{code: f"\\x{code:02x}" for code in range(0x80, 0xA0)},
    **{code: f"\\u{code:04x}" for code in DIRECTION_CONTROLS},
}
_SHOWN_MARKS = {code: f"\\u{code:04x}" for code in DIRECTION_MARKS}
_MARK = re.compile(f"[{''.join(map(chr, DIRECTION_MARKS))}]")


def printable(text: str) -> str:
    """`text` with every control character but tab and line feed made visible.

    A direction mark is left alone in a line that has right-to-left letters.
    """
    text = text.translate(_SHOWN)
    return "\n".join(map(_with_marks_shown, text.split("\n"))) if _MARK.search(text) else text


def _with_marks_shown(line: str) -> str:
    shown = line.translate(_SHOWN_MARKS)
    is_right_to_left = any(unicodedata.bidirectional(each) in ("R", "AL") for each in set(shown))
    return line if is_right_to_left else shown
