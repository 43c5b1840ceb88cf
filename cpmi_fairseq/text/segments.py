"""Sentences with their places, in text laid out as Markdown, lists or speakers' turns."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from cpmi_fairseq.text.blocks import Block, blocks, is_in_bold
from cpmi_fairseq.text.markup import without_markup
from cpmi_fairseq.text.sentences import sentence_spans

WORD = re.compile(r"\S+")

_ABOUT = (
    r"(?:summary|summaries|overview|recap|tl;?dr|conclusion|highlights|takeaways"
    r"|(?:key|main|bullet) (?:points|facts|findings|takeaways))"
)
# These speak of the summary itself. What follows the colon is a claim again.
_LEAD_IN = re.compile(
    rf"""[*_]*(?:
        (?:(?:sure|certainly|of\ course|okay|ok)[,!.]?\s+)?
        (?:here(?:'s|’s|\ is|\ are)|below\ (?:is|are)|the\ following\ (?:is|are))
        [^:.]{{0,40}}?\b{_ABOUT.replace(" ", "[ ]")}\b[^:.]{{0,80}}(?::|\.?\Z)
        |(?:(?:the|a|in|brief|short|executive|article)\ ){{0,2}}{_ABOUT.replace(" ", "[ ]")}
        (?:\ (?:of|from)\ the\ \w+)?(?:\ (?:are|is|include))?(?:\ as\ follows)?[*_]*(?::|\Z)
        |(?:sure|certainly|of\ course)[!.]\Z
        |(?:i\ )?hope\ (?:this|that)(?:\ summary)?\ helps[.!]?\Z
        |(?:please\ )?let\ me\ know\ if\ you[^.!?]{{0,80}}[.!]?\Z
        |\(?(?:word\ count:\ \d+(?:\ words)?|\d+\ words)\)?\.?\Z
    )[*_]*(?:\s+|\Z)""",
    re.IGNORECASE | re.VERBOSE,
)
# A heading this short names a topic, unless it has a number or a past tense.
_TOPIC = re.compile(r"(?!.*(?:\d|ed\b))\S+(?: \S+)?")


@dataclass(frozen=True)
class Segment:
    """A sentence: `text` is `[start:end]` of the whole, without its list marker.

    It starts and ends at whitespace. `is_claim` is false for a lead-in such as "Here is a
    summary:", a topic's heading or a rule. `speaker` is the label that opens its turn, and `block`
    is the block that it was found in.
    """

    text: str
    start: int
    end: int
    is_claim: bool = True
    speaker: str = ""
    block: Block | None = field(default=None, compare=False, repr=False)

    @property
    def on_one_line(self) -> str:
        return " ".join(self.text.split())


def segments(text: str) -> list[Segment]:
    """Every sentence, in order. Only whitespace and markers lie between them."""
    return [segment for block in blocks(text) for segment in segments_of(block)]


def claims(text: str) -> list[Segment]:
    """The sentences that assert something."""
    return [segment for segment in segments(text) if segment.is_claim]


def cut_at_sentences(text: str) -> list[str]:
    """Each segment on one line, with the markers before it, so that no word is left out."""
    ends = [segment.end for segment in segments(text)][:-1]
    parts = (text[start:end].split() for start, end in itertools.pairwise([0, *ends, len(text)]))
    return [" ".join(words) for words in parts if words]


def segments_of(block: Block) -> Iterator[Segment]:
    """A table's row and a JSON value are one segment each."""
    if block.kind in ("header", "row", "value", "rule"):
        is_claim = block.kind != "rule" and any(map(str.isalnum, block.text))
        yield Segment(block.text, block.start, block.end, is_claim, block=block)
        return
    speaker = "" if _LEAD_IN.match(block.text) else block.speaker
    for start, end in sentence_spans(block.text, 0, len(block.text)):
        if lead_in := _LEAD_IN.match(block.text[start:end]):
            opening, at = lead_in[0].rstrip(), block.start + start
            yield Segment(opening, at, at + len(opening), is_claim=False, block=block)
            start += lead_in.end()
        if text := block.text[start:end]:
            is_claim = any(map(str.isalnum, without_markup(text))) and not _is_topic(text, block)
            yield Segment(text, block.start + start, block.start + end, is_claim, speaker, block)


def _is_topic(sentence: str, block: Block) -> bool:
    is_label = block.kind == "heading" or sentence.rstrip("*_").endswith(":")
    # The bold of "**1. Costs**" opens before the item's number.
    is_label |= block.kind == "item" and any(map(is_in_bold, (block.text, f"**{block.text}")))
    return is_label and bool(_TOPIC.fullmatch(sentence))
