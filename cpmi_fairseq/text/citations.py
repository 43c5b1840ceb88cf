"""Citations, which say where a statement comes from and are no part of it."""

import re

_ADDRESS = r"""\((?:[^()\s]|\([^()\s]{0,100}\)){1,500}(?:\s"[^"]{0,200}")?\)"""
_PAGE = r"(?i:pp?\.\s?|pages?\s|paras?\.\s?|slides?\s)\d{1,4}(?:\s?[-–,]\s?\d{1,4}){0,4}"
_FILE = r"[\w-][\w./-]{0,80}\.(?:pdf|docx?|pptx?|xlsx?|csv|txt|md|html?|json|eml)"
_PLACE = rf"(?:{_FILE}(?:,?\s{_PAGE})?|<?https?://[^\s()]{{1,500}}|{_PAGE})"
# "(March, 2020)" is a date, and is checked.
_TIME = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|(?:Nov|Dec)(?:ember)?|Spring|Summer|Autumn|Fall|Winter)\b"
)
_NAME = rf"(?:(?:van|von|der?)\s){{0,2}}(?!{_TIME})[A-ZÀ-Þ](?:[^\W\d]|['’-]){{1,30}}"
_AUTHORS = rf"{_NAME}(?:,\s{_NAME}){{0,3}}(?:,?\s(?:&|and)\s{_NAME})?"
_YEAR = rf"(?:1[89]|20)\d\d[a-z]?(?:,\s{_PAGE})?"
_WORK = rf"(?:{_NAME}\set\sal\.?,?|{_NAME}\s&\s{_NAME}|{_AUTHORS},)\s{_YEAR}"
_WORKS = rf"(?:(?:see|cf\.|e\.g\.,?)\s)?{_WORK}(?:;\s{_WORK}){{0,9}}"
_NOTE = r"[1-9]\d{0,2}"
_NAMED = r"(?i:sources?|refs?|references?|citation|cite|doc|document)"
_SITE = r"(?:[a-z\d-]{1,40}\.){1,3}[a-z]{2,6}"
_LINK = rf"\[(?:{_AUTHORS}\s{_YEAR}|{_WORKS}|{_PLACE}|{_SITE}|{_NAMED}|{_NOTE})\]{_ADDRESS}"
_INSIDE = rf"""(?:{_WORKS}|(?:(?i:see)\s)?{_PLACE}|{_NAMED}\s{_NOTE}
    |{_NAMED}:(?:[^()\[\]]|\[[^\[\]]{{0,200}}\]|\([^()]{{0,500}}\)){{1,160}})"""
# After these words, numbers in brackets are an interval or a list.
_NO_INTERVAL = "".join(
    rf"(?<!\b{word}\s)" for word in ("CI", "IQR", "range", "interval", "of", "is", "was", "are")
)

CITATION = re.compile(
    rf"""\A(?:\[\^?{_NOTE}\]:?|[*_]{{0,2}}{_NAMED}[*_]{{0,2}}:[*_]{{0,2}})\s{_PLACE}\.?\Z
    |(?<![\\!])(?:
        \[\[{_NOTE}\]\](?:{_ADDRESS})?
        |\[\^[\w-]{{1,30}}\]
        |\[{_NOTE}\](?!\(|`)
        |{_NO_INTERVAL}\[{_NOTE}(?:\s?[-–,;]\s?{_NOTE}){{1,9}}\](?!\(|`)
        |\({_LINK}(?:[,;]\s{_LINK}){{0,9}}\)
        |(?<=[\s.,;)\]])\[(?:{_WORKS}|{_NAME}\set\sal\.\s\({_YEAR}\))\]{_ADDRESS}
        |\[(?:{_NOTE}|{_NAMED})\]{_ADDRESS}(?=\s?(?:[.,;\[]|\Z)|\s[A-Z])
        |\({_INSIDE}\)
        |\[{_INSIDE}\](?!\()
        |【[^【】]{{0,40}}†[^【】]{{0,80}}】
    )
    |(?<=!)\[\^?{_NOTE}\](?!\()""",
    re.VERBOSE,
)
# A mark that no text is expected to hold, and that stands where a citation was.
_GAP = "\uffff"
_RUN = re.compile(
    rf"(?P<space>\s?)(?P<run>{_GAP}(?:[\s,;]{{0,2}}{_GAP})*)(?P<marks>[.,;:!?*_)\"”]*)"
)


def citations(text: str) -> list[str]:
    """Each citation of `text`, as it is written there."""
    return [found[0] for found in CITATION.finditer(text)]


def without_citations(text: str) -> str:
    """`text` as it would read with no citations: `rose [2].` becomes `rose. `.

    No space is added or removed, so `split(" ")` gives as many words after as before.
    """
    marked, count = CITATION.subn(lambda found: re.sub(r"[^ ]+", _GAP, found[0]), text)
    return _RUN.sub(_closed, marked) if count else text


def _closed(gap: re.Match[str]) -> str:
    spaces = gap["space"] + " " * gap["run"].count(" ")
    is_ended = gap.string.endswith((".", "!", "?"), 0, gap.start()) and gap["marks"] == "."
    return spaces if is_ended else gap["marks"] + spaces
