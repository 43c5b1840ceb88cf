"""The plain look-up: names and numbers of a summary that its source lacks."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal

from cpmi_fairseq.text.dates import Moment
from cpmi_fairseq.text.quantities import KnownQuantities, find_quantities
from cpmi_fairseq.text.words import FUNCTION_WORDS, NUMBER_WORDS, SUPERSCRIPTS, without_accents

BARE_WORD = re.compile(rf"\d+(?:[.,]\d+)*|[^\W\d_{SUPERSCRIPTS}][^\W_{SUPERSCRIPTS}]*")

# Words are compared by this many characters, so that one huge word costs no more than prose.
_LONGEST_KEY = 64
# These open a sentence far more often as a month or a first name.
OPENERS = FUNCTION_WORDS - {"may", "will"}
_BEFORE_SENTENCE = re.compile(r"(?:\A|[.!?:\n]|\s[\"'“‘(])[\W_]*\Z")
_BEFORE_LINE = re.compile(r"(?:\A|\n)[ \t*#]*\Z")
_LOOK_BACK = 12
_LIST_NUMBER = re.compile(r"\d\d?[.)](?!\d)")
_SCALES = {"million": 10**6, "billion": 10**9, "trillion": 10**12}
_UNIT_WORDS = {"%": "percent per cent", "$": "dollars", "£": "pounds", "€": "euros", "¥": "yen"}


def names(summary: str) -> list[str]:
    """Capitalised words and numbers, but for `I`, a list's numbers and `The` or the like."""
    return [word[0] for word in _names(unicodedata.normalize("NFC", summary))]


def unsupported_names(document: str, summary: str) -> list[str]:
    """Words are compared whole, without case or accents, and numbers and dates by value."""
    summary = unicodedata.normalize("NFC", summary)
    known = source_keys(document)
    new = [name for name in _names(summary) if word_key(name[0]) not in known]
    if not new:
        return []
    values = KnownQuantities(document)
    given = [range(each.start, each.end) for each in find_quantities(summary) if each in values]
    return [name[0] for name in new if not any(name.start() in span for span in given)]


def is_name(word: str) -> bool:
    return word[0].isupper() or word[0].isdigit()


def is_opener(word: str) -> bool:
    """Whether a capital on this word, at the start of a sentence, makes it no name."""
    return word.lower() in OPENERS and not word[1:].isupper()


def opens_sentence(text: str, start: int) -> bool:
    return bool(_BEFORE_SENTENCE.search(text, max(0, start - _LOOK_BACK), start))


def opens_line(text: str, start: int) -> bool:
    return bool(_BEFORE_LINE.search(text, max(0, start - _LOOK_BACK), start))


def source_keys(document: str) -> set[str]:
    """The keys of the names that it allows. Its `may` or `who` allows no `May` or `WHO`."""
    words = set(BARE_WORD.findall(unicodedata.normalize("NFC", document)))
    is_cased = document != document.lower()
    return {word_key(word) for word in words if not (is_cased and word in FUNCTION_WORDS)} - {""}


def quantity_keys(document: str) -> set[str]:
    """The keys of other ways to write its numbers and dates, such as `12` for `twelve`."""
    keys: set[str] = set()
    for quantity in find_quantities(document):
        keys.update(_UNIT_WORDS.get(quantity.unit, "").split())
        for value in quantity.values:
            if isinstance(value, Moment):
                keys.update([value.month_name, *map(str, value.numbers)])
            else:
                keys.update(_spellings(abs(value)))
    return keys - {""}


def word_key(word: str) -> str:
    return without_accents(word[:_LONGEST_KEY].casefold()).replace(",", "")


def _names(summary: str) -> Iterator[re.Match[str]]:
    for word in BARE_WORD.finditer(summary):
        start = word.start()
        if not is_name(word[0]) or word[0] == "I":
            continue
        if is_opener(word[0]) and opens_sentence(summary, start):
            continue
        if not (_LIST_NUMBER.match(summary, start) and opens_line(summary, start)):
            yield word


def _spellings(value: Decimal) -> Iterator[str]:
    yield f"{value.normalize():f}"
    if value in range(len(NUMBER_WORDS)):
        yield NUMBER_WORDS[int(value)]
    for word, scale in _SCALES.items():
        if scale <= value < 1000 * scale:
            yield from (word, f"{(value / scale).normalize():f}")
