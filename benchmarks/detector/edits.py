"""Faults made by a script: a sentence of an article, shortened, with one small thing changed.

Small summarizers err in these ways, and people's labels hold few examples of them.
"""

import random
import re
from collections.abc import Iterator

from cpmi_fairseq.text.segments import claims

_OPENING_SENTENCES = 4
_ATTRIBUTION = re.compile(r"(?:, (?:which|who|but|with|while)\b| after | because |, \w+ said).*")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}(?: [A-Z][a-z]{2,})*\b(?!['’.-]?\w| [A-Z])")
_TITLE = re.compile(r"\b(?:Mrs?|Ms)(?= [A-Z][a-z]+\b(?! [A-Z]))")
_AUXILIARY = re.compile(r"\b(?:was|were|is|are|has|have|had|will|would|could)(?P<not> not)?(?= )")
_PLACEABLE = re.compile(r"\b(?:[Tt]he|[Aa]) (?=(?:man|woman|council|school|hospital|firm|club)\b)")
_FIRST_NAMES = ("David", "Sarah", "John", "Michael", "Emma", "Paul", "Helen", "Andrew", "Ahmed")
_PLACES = ("Leeds", "Glasgow", "Cardiff", "Kent", "Bristol", "Belfast", "Norfolk", "Devon")

# The text, and the places of its faults.
Edit = tuple[str, tuple[tuple[int, int], ...]]


def edits(article: str) -> Iterator[tuple[str, str, Edit]]:
    """The kind of edit, the article's opening as the source, and the edited sentence."""
    pick = random.Random(article)
    opening = [each.text for each in claims(article)[:_OPENING_SENTENCES]]
    source = " ".join(opening)
    for whole in opening:
        text = _ATTRIBUTION.sub(".", whole)
        if not 6 <= len(text.split()) <= 28 or re.search(r'["“”]|\bif\b', whole):
            continue
        if text != whole and text.count(",") == 0:
            yield "shortened", source, (text, ())
        if verb := _AUXILIARY.search(text):
            turned = verb[0].removesuffix(" not") if verb["not"] else f"{verb[0]} not"
            yield "affirmed" if verb["not"] else "denied", source, _put(text, verb.span(), turned)
        names = list(_NAME.finditer(text))
        if len(names) == 2 and len(text[names[0].end() : names[1].start()].split()) > 1:
            yield "exchanged", source, _exchanged(text, *names)
        if (title := _TITLE.search(text)) and (name := pick.choice(_FIRST_NAMES)) not in source:
            yield "first name", source, _put(text, title.span(), name)
        if (noun := _PLACEABLE.search(text)) and (place := pick.choice(_PLACES)) not in source:
            edited, ((start, end),) = _put(text, (noun.end(), noun.end()), f"{place} ")
            yield "place", source, (edited, ((start, end - 1),))


def _put(text: str, span: tuple[int, int], new: str) -> Edit:
    return text[: span[0]] + new + text[span[1] :], ((span[0], span[0] + len(new)),)


def _exchanged(text: str, first: re.Match[str], second: re.Match[str]) -> Edit:
    edited, spans = _put(_put(text, second.span(), first[0])[0], first.span(), second[0])
    return edited, (*spans, (second.end() - len(first[0]), second.end()))
