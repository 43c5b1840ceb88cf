"""Dropping an invented detail from an English sentence that reports an event.

A rule, a warning or a forecast loses only an age or an abbreviation, since any other phrase may
be its condition or its scope. The detector then rules on what is left.
"""

import re
from collections.abc import Iterator, Sequence

from cpmi_fairseq.text.cohesion import is_negated
from cpmi_fairseq.text.names import is_name
from cpmi_fairseq.text.words import FUNCTION_WORDS, indefinite_article
from cpmi_fairseq.verifying.marks import has_same_marks


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ARTICLES = _words("a an the its his her their")
_MODALS = _words("will would shall can cannot could may might must should")
_AUXILIARIES = _MODALS | _words("is are was were has have had do does did says said")
# These open a phrase of place or time, which the report of an event can do without.
_ADJUNCTS = _words("in on at near")
LIMITING = _words("only if unless except until provided subject when where whether before")
_PREPOSITIONS = _ADJUNCTS | LIMITING | _words("of to for with by from into over as against about")
_PREPOSITIONS |= _words("after following amid despite because while although during since across")
_ENDS_PHRASE = _PREPOSITIONS | _AUXILIARIES | _words("who which that and but or where")
# After these words, the phrase is no adjunct: "based in", "is at", "took part in".
_NEEDS_PHRASE = re.compile(
    r"(?:base|locate|situate|involve|interest|result|focus|depend|rel[iy]|live|liv|reside|invest"
    r"|specialis|specializ|participat|engage|succeed|call|work|aim|look|insist|agree|comment)"
    r"(?:e?[ds]|e|ing)?|born|part|place|put|set|be|been|being|held|took|takes?|is|are|was|were"
)
_PAST = re.compile(
    r"\w{2,}ed|won|lost|beat|took|made|met|left|told|fell|rose|came|went|got|gave|found|sold|bought"
)
_SHARE_OR_SUM = re.compile(r"[%$£€¥]|\b(?:per)?cent\b|\b[mb]illion\b")
_IN_THE_PAST = _words("was were has have had")
# These make a standing rule of a participle, or report one.
_RULING = re.compile(r"is|are|be|(?:agre|requir|advis|allow|permitt|bann|prohibit|prescrib|warn)ed")
_NO_MODIFIER = _words("no not few only most least first last same other former")
_NO_MODIFIER |= _words("vice deputy acting assistant shadow north south east west northern new")
# "On a deal" says nothing once its length is gone, so the whole phrase goes.
_EMPTY_NOUNS = _words("deal contract spell period basis")
_CAUSE = re.compile(r"(?:because|owing to|as a result of|amid) ")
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
    return result if has_same_marks(sentence, result) else None


def _bare(word: str) -> str:
    return word.strip(".,;:!?\"'“”‘’()*_").lower()


def _reports_an_event(words: list[str]) -> bool:
    small = {_bare(word) for place, word in enumerate(words) if not place or word.islower()}
    is_past = any(word in _IN_THE_PAST or _PAST.fullmatch(word) for word in small)
    is_rule = small & (_MODALS | LIMITING) or any(map(_RULING.fullmatch, small))
    return is_past and not is_rule and not is_negated(" ".join(words))


def _phrases(words: list[str]) -> Iterator[range]:
    bare = list(map(_bare, words))
    figures = {place for place, word in enumerate(words) if _SHARE_OR_SUM.search(word)}
    is_event = _reports_an_event(words)
    for place in range(len(words)):
        yield from _aside(words, place)
        found = [
            *_modifier(words, bare, place),
            *_adjunct(words, bare, place),
            *_cause(words, place),
        ]
        # In "rose 8% in Wales", the place says what the figure measures.
        yield from (phrase for phrase in found if is_event and figures.issubset(phrase))


def _cause(words: list[str], place: int) -> Iterator[range]:
    """A reason that ends the sentence."""
    rest = " ".join(words[place:])
    if place and _CAUSE.match(rest) and not re.search(r"[,;] | (?:and|but) ", rest):
        yield range(place, len(words))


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
    is_age = bare[place].endswith("-year-old")
    is_attribute = after_article and following[0].islower() and not word.isdigit()
    is_detail = is_age or (is_attribute and (word[0].isupper() or not word.isalpha()))
    if is_first_name or (is_detail and not _PAST.fullmatch(bare[place + 1])):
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
    is_name_or_date = end > place + 1 and is_name(words[end - 1])
    goes_on = end < len(words) and bare[end] in ("and", "or", "who", "which", "where", "that")
    # "in Leeds, England" and "on May 5, 2020" go on after their comma.
    while end < len(words) and place and words[end - 1][-1] == "," and _is_tag(words[end]):
        end += 1
    is_name_or_date |= bare[end - 1] in _EMPTY_NOUNS
    if is_name_or_date and not goes_on and (place or words[end - 1].endswith(",")):
        yield range(place, end)


def _aside(words: list[str], place: int) -> Iterator[range]:
    """An age between commas after a name, or an abbreviation in brackets."""
    is_age = re.fullmatch(r"\d\d?,", words[place]) and re.fullmatch(r"[A-Z]\w+,", words[place - 1])
    if place and (is_age or re.fullmatch(r"\([A-Z]{2,6}\)[.,]?", words[place])):
        yield range(place, place + 1)


def _joined(words: list[str], dropped: set[int]) -> str:
    kept: list[str] = []
    for place, word in enumerate(words):
        if place not in dropped:
            if kept and place - 1 in dropped and kept[-1].lower() in ("a", "an"):
                kept[-1] = kept[-1][0] + indefinite_article(word)[1:]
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
    return is_name(word) and word[-1] in ".,"
