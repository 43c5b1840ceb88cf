"""All that gives a sentence its meaning besides its own words. A true copy shares it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cpmi_fairseq.text.contexts import Context
from cpmi_fairseq.text.copies import copy_key
from cpmi_fairseq.text.markup import plain_line
from cpmi_fairseq.text.segments import Segment

_DENIAL = re.compile(
    r"""(?ix)\W*(?:(?:but|however|yet|well|sadly|unfortunately)\W+)?(?:
        (?:false|wrong|untrue|incorrect|nonsense|no|not\ (?:so|true|quite|really|at\ all))\s?[.!,:]
        |(?:fact|truth|reality|correction|verdict)\s?:
        |(?:in\ (?:fact|reality|truth)|actually|on\ the\ contrary|or\ so|just\ kidding)\b
        |(?:it|they|he|she)\ (?:\w+\ not|\w+n['’]t|cannot|never\ \w+)\W*\Z
        |(?:this|that|it|these|those|none\ of|neither|such|the\ (?:claim|idea|story|belief))\b
            [^.]{0,60}?(?:\b(?:false|untrue|wrong|incorrect|myths?|lies?|hoax|misconception|mistaken
                |unfounded|baseless|debunked|disproved|disproven|refuted|retracted|denied|rumou?r)
            |(?:\bnot|\bnever|n['’]t)\ (?:\w+\ )?(?:true|so|correct|right|the\ case|happen\w*))\b
        |(?:none\ of|neither)\b[^.]{0,30}\btrue\b
        |[^.]{0,80}?\b(?:den(?:y|ies|ied)|disputes?d?|refutes?d?|no\ evidence\ (?:for|of))
            \ (?:this|that\W*\Z|it\b|the\ (?:claim|allegation|report|accusation))
    )"""
)
_MYTH = re.compile(r"(?i)\b(?:myths?|misconceptions?|rumou?rs?|hoax(?:es)?|false(?:ly|hoods?)?)\b")
_QUOTATION_MARK = re.compile(r'[“”]|(?<![\d\\])"|"(?=\w)|(?<=\d)"(?=[.,]|\Z)')
# A heading or a sentence is looked at only this far, since every sentence under it asks.
_REACH = 300


class Standing(NamedTuple):
    """Texts are keys, as `copy_key` gives them.

    `frame` holds a row's header, a box to tick, and a heading or sentence that announces a myth.
    `denial` is the next sentence, if it takes this one back.
    """

    leads: tuple[str, ...]
    antecedents: tuple[str, ...]
    frame: tuple[str, ...]
    is_quoted: bool
    denial: str


def standings(sentences: Sequence[Segment], found: Sequence[Context]) -> list[Standing]:
    """The standing of each of a text's segments, given their contexts."""
    result = []
    for place, is_quoted in enumerate(_in_quotation(sentences)):
        before = sentences[place - 1].text if place else ""
        before = "" if _DENIAL.match(before) else before
        after = plain_line(sentences[place + 1].text) if place + 1 < len(sentences) else ""
        result.append(
            Standing(
                tuple(copy_key(lead).rstrip(":") for lead in found[place].leads),
                tuple(map(copy_key, found[place].antecedents)),
                tuple(map(copy_key, _frame(sentences[place], before))),
                is_quoted,
                copy_key(after) if _DENIAL.match(after) else "",
            )
        )
    return result


def _frame(sentence: Segment, before: str) -> Iterator[str]:
    block = sentence.block
    heading = block.heading.text if block and block.heading else ""
    yield from (text for text in (heading, before) if _MYTH.search(text, 0, _REACH))
    if block and block.kind == "row" and block.parent and block.parent.kind == "header":
        yield block.parent.text
    is_bare_value = block and block.kind == "value" and block.text == block.cells[0].text
    if block and (is_bare_value or block.label.endswith("]")):
        yield block.label


def _in_quotation(sentences: Sequence[Segment]) -> Iterator[bool]:
    """Whether each sentence starts inside quotation marks, and so is someone's word."""
    is_open, block = False, None
    for sentence in sentences:
        is_open &= sentence.block is block
        block = sentence.block
        if block and block.kind == "value":
            yield False
            continue
        marks = _QUOTATION_MARK.findall(sentence.text)
        text = sentence.text.strip("*_.")
        is_whole = text.startswith(('"', "“")) and (not marks[1:] or text.endswith(('"', "”")))
        yield is_open or is_whole
        for mark in marks:
            is_open = mark == "“" or (mark == '"' and not is_open)
