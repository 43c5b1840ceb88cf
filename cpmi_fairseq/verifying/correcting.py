"""Small changes of wording that may make a sentence true. The detector then rules on each."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from cpmi_fairseq.detection.detector import Finding
from cpmi_fairseq.detection.faults import faults
from cpmi_fairseq.detection.verdict import Span
from cpmi_fairseq.text.markup import plain_line
from cpmi_fairseq.text.words import FUNCTION_WORDS, indefinite_article, stem, terms
from cpmi_fairseq.verifying.marks import has_same_marks
from cpmi_fairseq.verifying.replacing import Replacement, replacements
from cpmi_fairseq.verifying.trimming import LIMITING

_LEAST_CHANCE, _LEAST_CHANCE_OF_A_FACT = 0.1, 0.04
# That of a counterpart which was found by the words around it, with no model.
_CHANCE_OF_A_COUNTERPART = 0.3
_NUMBER = re.compile(r"\d(?:[\d,.]*\d)?")
_OPENS = re.compile(r"(?:\A|[.:]\**\s)\W*\Z")
_ARTICLE_BEFORE = re.compile(r"(?<![\w'’])[Aa]n? \Z")
_ENDS_A_NAME = re.compile(r"[.,;]| (?:and|in|on|at|for|to|with|by)\b")
_OWNER = re.compile(r"['’]s\Z")
_OWNING = frozenset(("his", "its", "their"))
_SUBJECT = re.compile(
    r"(?P<name>(?:The )?[A-Z][\w&'’-]*(?:\.? [A-Z][\w&'’-]*){0,3}|The [a-z]+)"
    r"(?=(?:, [^,]{1,40},)?"
    r" (?:\w+ed|is|are|was|were|has|have|had|will|went|made|won|lost|took|sa(?:id|ys)|fell|rose)"
    r"\b)"
)
_OPENING_PRONOUN = re.compile(r"\A(\W*)(?:(He|She|It|They)(?= )|His|Her|Its|Their)\b")
# A correction keeps this share of a sentence's words, and adds no more words than it keeps.
_LEAST_KEPT, _MOST_WORDS_ADDED = 0.5, 8


class Corrected(NamedTuple):
    """`new` holds the characters of `text` that were put in."""

    text: str
    new: range
    chance: float
    is_fact: bool


def corrections(failed: Finding, source: str) -> Iterator[Corrected]:
    """The sentence with one phrase of its evidence in the place of a doubted one, the best first.

    The verdict's offsets must count from the start of its sentence.
    """
    verdict, score = failed
    if score.likeness:
        ranked = replacements(verdict.text, score.words, score.likeness)
        found = [
            each
            for each in ranked
            if each.chance >= (_LEAST_CHANCE_OF_A_FACT if each.is_fact else _LEAST_CHANCE)
        ]
    else:
        found = [
            Replacement(each.phrase, plain_line(each.counterpart.text), _CHANCE_OF_A_COUNTERPART)
            for each in faults(verdict)
            if each.counterpart
        ]
    applied = (_applied(verdict.text, each, source) for each in found if _keeps_its_limits(each))
    return (each for each in applied if has_same_marks(verdict.text, each.text))


def with_subject(sentence: str, antecedent: str) -> str | None:
    """`sentence` with the subject of `antecedent` for its opening pronoun, if both are plain."""
    pronoun, name = _OPENING_PRONOUN.match(sentence), subject_of(antecedent)
    if not (pronoun and name) or pronoun[0].endswith(("They", "Their")) != name.endswith("s"):
        return None
    return pronoun[1] + name + ("" if pronoun[2] else "'s") + sentence[pronoun.end() :]


def subject_of(sentence: str) -> str:
    """The name with which a sentence opens, if its verb comes next."""
    found = _SUBJECT.match(plain_line(sentence))
    return found["name"] if found and found["name"].lower() not in FUNCTION_WORDS else ""


def is_wholesale(sentence: str, correction: str) -> bool:
    before, after = (list(map(stem, terms(each))) for each in (sentence, correction))
    blocks = SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
    kept = sum(block.size for block in blocks)
    return kept < _LEAST_KEPT * len(before) or len(after) - kept > max(kept, _MOST_WORDS_ADDED)


def _keeps_its_limits(change: Replacement) -> bool:
    """A condition or an exception may give way to the source's, and never to nothing."""
    return LIMITING.isdisjoint(terms(change.phrase.text)) or not LIMITING.isdisjoint(
        terms(change.text)
    )


def _applied(sentence: str, change: Replacement, source: str) -> Corrected:
    before, after = sentence[: change.phrase.start], sentence[change.phrase.end :]
    text = _fitted(change.text, change.phrase, opens=bool(_OPENS.search(before)))
    # A name that the sentence has elsewhere changes places with the wrong one.
    if text[0].isupper() and change.phrase.text[0].isupper():
        other, name = re.compile(rf"\b{re.escape(text)}\b"), change.phrase.text
        before, after = (other.sub(lambda _: name, each, count=1) for each in (before, after))
        # "The Ostrey Institute" has an article, and "Halvern Biologics" has none.
        has_article = re.search(rf"(?i)\bthe {re.escape(text)}", source)
        if before.endswith(" the ") and not has_article and _ENDS_A_NAME.match(after):
            before = before.removesuffix("the ")
    if article := _ARTICLE_BEFORE.search(before):
        before = f"{before[: article.start() + 1]}{indefinite_article(text)[1:]} "
    new = range(len(before), len(before + text))
    return Corrected(before + text + after, new, change.chance, change.is_fact)


def _fitted(text: str, phrase: Span, opens: bool) -> str:
    """The source's words in the form of the phrase that they replace."""
    ours, theirs = _NUMBER.findall(phrase.text), _NUMBER.findall(text)
    is_one_figure = len(ours) == len(theirs) == 1 and " " not in phrase.text + text
    # A table's cell has no unit of its own, be it the summary's or the source's.
    if is_one_figure and (phrase.text == ours[0] or text == theirs[0]) and ours != theirs:
        return phrase.text.replace(ours[0], theirs[0])
    if text.lower() not in FUNCTION_WORDS:
        owns = _OWNER.search(phrase.text)
        text = _OWNER.sub("", text) + (owns[0] if owns else "'s" * (phrase.text.lower() in _OWNING))
    if opens:
        return text[0].upper() + text[1:]
    is_small = (
        text.split()[0].lower() in FUNCTION_WORDS - {"may", "will", "i"} and text[1:2].islower()
    )
    return text[0].lower() + text[1:] if is_small else text
