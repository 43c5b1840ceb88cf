"""One spelling for cased, lowercased and re-tokenised text, so that they compare equal."""

import re
import unicodedata

import snowballstemmer

from cpmi_fairseq.core.recent import recent

_RESPELLINGS = {
    "\\'\\'": '" ',
    "\\'": "'",
    "''": '" ',
    "``": '"',
    "`": "'",
    "“": '"',
    "”": '"',
    "‘": "'",
    "’": "'",
    "-lrb-": "(",
    "-rrb-": ")",
    "â£": "£",
}
_RESPELLED = re.compile("|".join(map(re.escape, _RESPELLINGS)))
# Treebank tokenizers write the pound sign this way.
_POUND = re.compile(r"(?<!\S)#(?!\S)")
SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺"
_RAISED = re.compile(f"([{SUPERSCRIPTS}]+)(?=(\\d)?)")
# After an amount of money or a mark of punctuation, a superscript is no exponent.
_NOTE_MARK = re.compile(f'([$£€¥][\\d.,]{{1,30}}[a-z]{{0,2}}|[.,;:!?%”’"])[{SUPERSCRIPTS}]+(\\d?)')
_ON_THE_LINE = str.maketrans(SUPERSCRIPTS, "0123456789-+")
# Fractions, subscripts and circled numbers, which Unicode's normal forms spell with digits.
_NUMERAL = "[¼-¾⅐-⅟₀-₉①-⒛]"
_BESIDE_NUMERAL = re.compile(rf"(?<=\d)(?=[.,]?{_NUMERAL})|(?<={_NUMERAL})(?=[.,]?\d)")
_TERM = re.compile(r"\^-?\d+|\d+(?:[.,]\d+)*|[^\W\d_]+")
_POSSESSIVE = re.compile(r"'s\b")
_VOWEL_SOUND = re.compile(r"(?i)(?!eu|one\b)[aeio]|u(?![nst]i|s[eu]|[sk]\b)|hour|hon[eo]|8|1[18]\b")
_LONGEST_STEMMED, _REMEMBERED_STEMS = 40, 50_000

_NUMBER_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen twenty"
)
# Each word's place is its value.
NUMBER_WORDS = tuple(_NUMBER_WORDS.split())
_SYNONYMS = {word: str(value) for value, word in enumerate(NUMBER_WORDS)}
_SYNONYMS |= {"million": "m", "billion": "bn"}

_FUNCTION_WORDS = (
    "a an the and or but if as of at by for with about to from in on into over after before up "
    "out off than that this these those it its he his him she her they their them we our you i "
    "who which what when where while is are was were be been being has have had will would can "
    "could may should do does did not no there so more said says say"
)
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())


def normalize(text: str) -> str:
    """`48²` becomes `48^2`, since a tokenizer, like `without_accents`, would make it 482."""
    lowered = _POUND.sub("£", unicodedata.normalize("NFC", text).lower())
    if not lowered.isascii():
        lowered = _NOTE_MARK.sub(lambda note: f"{note[1]} {note[2]}".rstrip(), lowered)
        lowered = _BESIDE_NUMERAL.sub(" ", _RAISED.sub(_after_caret, lowered))
    return " ".join(_RESPELLED.sub(lambda match: _RESPELLINGS[match[0]], lowered).split())


def _after_caret(raised: re.Match[str]) -> str:
    return "^" + raised[1].translate(_ON_THE_LINE) + (" " if raised[2] else "")


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    letters = unicodedata.normalize("NFKD", text)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def terms(text: str) -> list[str]:
    """The runs of letters and the numbers in `text`, without case, accents or possessives."""
    plain = without_accents(_POSSESSIVE.sub("", normalize(text)))
    return [_SYNONYMS.get(term, term.replace(",", "")) for term in _TERM.findall(plain)]


@recent(_REMEMBERED_STEMS)
def stem(term: str) -> str:
    # A stemmer has state, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(term[:_LONGEST_STEMMED]))


def content_stems(text: str) -> set[str]:
    return {stem(term) for term in terms(text) if term not in FUNCTION_WORDS}


def indefinite_article(following: str) -> str:
    return "an" if _VOWEL_SOUND.match(following) else "a"
