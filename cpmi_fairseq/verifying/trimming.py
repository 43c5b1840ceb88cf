"""Dropping an unsupported phrase from an English sentence that stands without it.

The rules know phrases by their small words and commas. They offer a cut only where they are
fairly sure of the grammar, and the detector then rules on what is left.
"""

import re
from collections.abc import Iterator, Sequence

from cpmi_fairseq.text.cohesion import is_negated
from cpmi_fairseq.text.words import FUNCTION_WORDS


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ARTICLES = _words("a an the its his her their")
_AUXILIARIES = _words("is are was were has have had will would can could may might must should")
_AUXILIARIES |= _words("do does did says said")
# These open a phrase of place or time, which a sentence can nearly always do without.
_ADJUNCTS = _words("in on at near during since outside across throughout")
_CLAUSES = _words("after following amid despite because while when before although ahead")
_AFTER_COMMA = _CLAUSES | _words("which who where and but with including as so according")
_PREPOSITIONS = _ADJUNCTS | _CLAUSES | _words("of to for with by from into over as against about")
_ENDS_PHRASE = _PREPOSITIONS | _AUXILIARIES | _words("who which that and but or where")
# After these words, the phrase is no adjunct: "based in", "is at", "took part in".
_NEEDS_PHRASE = re.compile(
    r"(?:base|locate|situate|involve|interest|result|focus|depend|rel[iy]|live|liv|reside|invest"
    r"|specialis|specializ|participat|engage|succeed|call|work|aim|look|insist|agree|comment)"
    r"(?:e?[ds]|e|ing)?|born|part|place|put|set|be|been|being|held|took|takes?|is|are|was|were"
)
_PAST = re.compile(r"\w{2,}ed|won|lost|beat|took|made|met|left|told|fell|rose|came|went|got|gave")
_PRESENT = re.compile(r"[a-z]{2,}[^su']s")
_OPENS_DEPENDENT = _CLAUSES | _words("if as since unless whether though once")
_NO_MODIFIER = _words("no not few only most least first last same other former")
_NO_MODIFIER |= _words("vice deputy acting assistant shadow north south east west northern new")
# "On a deal" says nothing once its length is gone, so the whole phrase goes.
_EMPTY_NOUNS = _words("deal contract spell period basis")
_VOWEL_SOUND = re.compile(r"(?i)(?!eu|one\b)[aeio]|u(?![nst]i|s[eu]|[sk]\b)|hour|hon[eo]")
_FEWEST_WORDS = 5
_LEAST_SHARE_KEPT = 0.35
_MOST_CUTS = 3


def trimmed(sentence: str, faulty: Sequence[int]) -> str | None:
    """`sentence` without the phrases that hold the words at these places; None if one cannot go."""
    words = sentence.split()
    phrases = sorted(_phrases(words), key=len)
    cuts: list[range] = []
    for place in faulty:
        holding = next((phrase for phrase in phrases if place in phrase), None)
        if holding is None:
            return None
        cuts.append(holding)
    dropped = {place for cut in cuts for place in cut}
    gaps = sum(place - 1 not in dropped for place in dropped)
    kept = len(words) - len(dropped)
    if not 0 < gaps <= _MOST_CUTS or kept < max(_FEWEST_WORDS, _LEAST_SHARE_KEPT * len(words)):
        return None
    result = _joined(words, dropped)
    return result if _is_balanced(result) and _has_verb(result.split()) else None


def _phrases(words: list[str]) -> Iterator[range]:
    bare = [word.strip(".,;:!?\"'“”‘’()*_").lower() for word in words]
    for place in range(len(words)):
        yield from _modifier(words, bare, place)
        # "Must not be taken during Ramadan" says more without its last words, not less.
        if not is_negated(" ".join(words[:place])) and "only" not in bare[:place]:
            yield from _adjunct(words, bare, place)
            yield from _clause(words, bare, place)


def _modifier(words: list[str], bare: list[str], place: int) -> Iterator[range]:
    """A first name before a surname, or one word between an article and its noun."""
    word, following = words[place], words[place + 1 : place + 2]
    if not (following and word[-1].isalnum() and (word[0].isalnum() or word[0] in "£$€")):
        return
    if (
        bare[place] in FUNCTION_WORDS | _NO_MODIFIER
        or bare[place + 1] in _ENDS_PHRASE | _ARTICLES | _EMPTY_NOUNS
    ):
        return
    after_article = place > 0 and words[place - 1].lower() in _ARTICLES
    is_first_name = word.istitle() and following[0][0].isupper() and not after_article
    is_age = bare[place].endswith("-year-old") and not _is_verb(bare[place + 1])
    is_attribute = after_article and not _is_verb(bare[place + 1]) and following[0].islower()
    if is_first_name or is_age or (is_attribute and (word[0].isupper() or not word.isalpha())):
        yield range(place, place + 1)


def _adjunct(words: list[str], bare: list[str], place: int) -> Iterator[range]:
    """`in Birmingham` or `on Monday`, up to the next verb, preposition or comma."""
    if bare[place] not in _ADJUNCTS or (place and _NEEDS_PHRASE.fullmatch(bare[place - 1])):
        return
    end = place + 1
    while end < len(words) and (end == place + 1 or words[end - 1][-1].isalnum()):
        is_inside = bare[end] == "of" or bare[end - 1] in _ARTICLES
        if not is_inside and (bare[end] in _ENDS_PHRASE or _PAST.fullmatch(words[end])):
            break
        end += 1
    is_name_or_date = any(word[0].isupper() or word[0].isdigit() for word in words[place + 1 : end])
    goes_on = end < len(words) and bare[end] in ("and", "or", "who", "which", "where", "that")
    # "in Leeds, England" and "on May 5, 2020" go on after their comma.
    while end < len(words) and place and words[end - 1][-1] == "," and _is_tag(words[end]):
        end += 1
    is_name_or_date |= bare[end - 1] in _EMPTY_NOUNS
    if is_name_or_date and not goes_on and (place or words[end - 1].endswith(",")):
        yield range(place, end)


def _clause(words: list[str], bare: list[str], place: int) -> Iterator[range]:
    """A clause that follows the main one, an aside between commas, or one in brackets."""
    if words[place].startswith("("):
        ends = (end for end in range(place, len(words)) if ")" in words[end])
        yield from (range(place, end + 1) for end in list(ends)[:1])
    if not place or bare[0] in _OPENS_DEPENDENT or bare[place - 1] in FUNCTION_WORDS:
        return
    after_comma = words[place - 1].endswith((",", ";"))
    is_participle = bare[place].endswith("ing") and words[place].islower()
    opens = bare[place] in _CLAUSES or (
        after_comma and (bare[place] in _AFTER_COMMA or is_participle)
    )
    is_list = bare[place] == "and" and any(word.endswith(",") for word in words[: place - 1])
    if opens and not is_list and _has_verb(words[:place]):
        yield range(place, len(words))
    commas = [end for end in range(place, len(words) - 1) if words[end].endswith(",")]
    is_aside = bare[place] in _ARTICLES | {"who", "which", "from", "aged"} or bare[place].isdigit()
    if after_comma and is_aside and commas and _is_verb(bare[commas[0] + 1]):
        yield range(place, commas[0] + 1)


def _joined(words: list[str], dropped: set[int]) -> str:
    kept: list[str] = []
    for place, word in enumerate(words):
        if place not in dropped:
            if kept and place - 1 in dropped and kept[-1].lower() in ("a", "an"):
                kept[-1] = kept[-1][0] + "n" * bool(_VOWEL_SOUND.match(word))
            kept.append(word)
        elif kept and place + 1 not in dropped:
            # The phrase's closing mark stays, unless a comma before the phrase was its pair.
            mark = re.search(r"[.,;:!?]*\Z", word)[0]  # type: ignore[index]
            is_pair = kept[-1].endswith(",") and mark == ","
            is_tagged = mark == "," and place > 0 and words[place - 1].endswith(",")
            kept[-1] = kept[-1].rstrip(",;") + ("" if is_pair or is_tagged else mark)
    if 0 in dropped:
        kept[0] = kept[0][0].upper() + kept[0][1:]
    return " ".join(kept)


def _is_tag(word: str) -> bool:
    return (word[0].isupper() or word[0].isdigit()) and word[-1] in ".,"


def _is_verb(word: str) -> bool:
    return word in _AUXILIARIES or bool(_PAST.fullmatch(word) or _PRESENT.fullmatch(word))


def _has_verb(words: Sequence[str]) -> bool:
    return any(_is_verb(word.strip(".,")) for word in words[1:])


def _is_balanced(text: str) -> bool:
    pairs = all(text.count(a) == text.count(b) for a, b in ("()", "“”"))
    return pairs and text.count('"') % 2 == 0 and text.count("**") % 2 == 0
