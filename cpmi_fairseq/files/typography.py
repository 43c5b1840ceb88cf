"""Plain text for what a page shows by position or by counting: scripts, gaps and list labels."""

import re

TICKED_BOX, EMPTY_BOX = "☒", "☐"
CHECK_BOXES = TICKED_BOX + EMPTY_BOX
# A page shows space here, though its text has none. XML and parsed HTML cannot hold NUL.
GAP = "\0"

_GAP_AT_PUNCTUATION = re.compile(r"(?<=[(\[“$£€])\0+|(?<!\0)\0+(?=[.,;:!?)\]”%-](?!\d))")
_RAISED = dict(zip("0123456789+-−–=()ni", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿⁱ", strict=True))
_LOWERED = dict(zip("0123456789+-−–=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎", strict=True))
# An ordinal's ending, a citation in brackets and a sign such as † mean the same on the line.
_CLEAR_ON_THE_LINE = re.compile(r"st|nd|rd|th|(\[[^\[\]]*\][ ,–-]*)+|[^\w+−–=-]+", re.IGNORECASE)
_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)


def tidy(text: str) -> str:
    """The text with single spaces, without soft hyphens, and with no space around a line."""
    text = _GAP_AT_PUNCTUATION.sub("", text).replace(GAP, " ").replace("\xad", "")
    return "\n".join(" ".join(line.split()) for line in text.split("\n")).strip()


def raised(text: str) -> str:
    """A superscript in Unicode's characters, or as `^(...)` where Unicode lacks one of them."""
    return _shifted(text, _RAISED, "^")


def lowered(text: str) -> str:
    """A subscript in Unicode's characters, or as `_(...)` where Unicode lacks one of them."""
    return _shifted(text, _LOWERED, "_")


def _shifted(text: str, characters: dict[str, str], mark: str) -> str:
    core = " ".join(tidy(text).split())
    if not core or _CLEAR_ON_THE_LINE.fullmatch(core):
        return text
    is_in_unicode = all(each in characters for each in core)
    shifted = "".join(map(characters.__getitem__, core)) if is_in_unicode else f"{mark}({core})"
    return " " * text[0].isspace() + shifted + " " * text[-1].isspace()


def struck(text: str) -> str:
    """What stands for struck text: nothing, unless it had a space that kept two words apart."""
    return GAP if text != text.strip() else ""


def check_box(is_ticked: bool) -> str:
    return TICKED_BOX if is_ticked else EMPTY_BOX


def picture(description: str) -> str:
    """A picture's description, set apart so that it is not taken for part of a sentence."""
    description = " ".join(description.split())
    if not any(map(str.isalnum, description)):
        return description
    return f"{GAP}(Picture: {description}){GAP}"


def roman(number: int) -> str:
    if not 0 < number < 4000:
        return str(number)
    numeral = ""
    for value, letters in _ROMAN:
        times, number = divmod(number, value)
        numeral += letters * times
    return numeral
