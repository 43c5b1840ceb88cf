"""Sentences with their places, in text laid out as Markdown, lists or speakers' turns."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from cpmi_fairseq.text.blocks import Block, blocks, is_in_bold
from cpmi_fairseq.text.citations import without_citations
from cpmi_fairseq.text.markup import without_markup
from cpmi_fairseq.text.sentences import sentence_spans
from cpmi_fairseq.text.topics import is_topic, predicates, presumed

WORD = re.compile(r"\S+")

_ABOUT = (
    r"(?:summary|summaries|overview|recap|tl;?dr|conclusion|highlights|takeaways"
    r"|(?:key|main|bullet) (?:points|facts|findings|takeaways))"
)
# These speak of the summary itself. What follows the colon is a claim again.
_LEAD_IN = re.compile(
    rf"""[*_]*(?:
        (?P<frame>(?:(?:sure|certainly|of\ course|okay|ok)[,!.]?\s+)?
            (?:here(?:'s|’s|\ is|\ are)|below\ (?:is|are)|the\ following\ (?:is|are))
            [^:.]{{0,40}}?\b{_ABOUT.replace(" ", "[ ]")}\b
            (?:\ (?:of|about|on|from)\b)?(?:\ (?:how|why)\b)?)
        (?P<subject>(?:[^:.]|\.(?=\d)){{0,120}})(?::|\.?\Z)
        |(?:(?:the|a|in|brief|short|executive|article)\ ){{0,2}}{_ABOUT.replace(" ", "[ ]")}
        (?:\ (?:of|from)\ the\ \w+)?(?:\ (?:are|is|include))?(?:\ as\ follows)?[*_]*(?::|\Z)
        |(?:sure|certainly|of\ course)[!.]\Z
        |(?:i\ )?hope\ (?:this|that)(?:\ summary)?\ helps[.!]?\Z
        |(?:please\ )?let\ me\ know\ if\ you[^.!?]{{0,80}}[.!]?\Z
        |\(?(?:word\ count:\ \d+(?:\ words)?|\d+\ words)\)?\.?\Z
    )[*_]*(?:\s+|\Z)""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class Segment:
    """A sentence: `text` is `[start:end]` of the whole, without its list marker.

    It starts and ends at whitespace. `is_claim` is false for a lead-in such as "Here is a
    summary:", a topic's heading or a rule. `speaker` is the label that opens its turn, and `block`
    is the block that it was found in. `presumes` holds the stems that a topic takes for granted:
    against a source that lacks one, the topic is a claim after all.
    """

    text: str
    start: int
    end: int
    is_claim: bool = True
    speaker: str = ""
    block: Block | None = field(default=None, compare=False, repr=False)
    presumes: frozenset[str] = field(default=frozenset(), compare=False, repr=False)

    @property
    def on_one_line(self) -> str:
        return " ".join(self.text.split())


def segments(text: str) -> list[Segment]:
    """Every sentence, in order. Only whitespace and markers lie between them."""
    return [segment for block in blocks(text) for segment in segments_of(block)]


def claims(text: str) -> list[Segment]:
    """The sentences that assert something, whatever their source."""
    return [segment for segment in segments(text) if segment.is_claim]


def cut_at_sentences(text: str) -> list[str]:
    """Each segment on one line, with the markers before it, so that no word is left out."""
    ends = [segment.end for segment in segments(text)][:-1]
    parts = (text[start:end].split() for start, end in itertools.pairwise([0, *ends, len(text)]))
    return [" ".join(words) for words in parts if words]


def plain_sentence(text: str) -> str:
    """`text` without citations and markup. `split(" ")` gives one entry for each of its words."""
    return without_markup(without_citations(" ".join(text.split())))


def without_frame(plain: str) -> str:
    """A plain sentence without the words that speak of the summary. Its spaces all stay."""
    lead_in = _LEAD_IN.fullmatch(plain)
    if not lead_in:
        return plain
    end = lead_in.end("frame") if lead_in["frame"] else len(plain)
    return " " * plain.count(" ", 0, end) + plain[end:]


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
            subject = plain_sentence(lead_in["subject"] or "")
            is_claim, presumes = predicates(subject), presumed(subject)
            yield Segment(opening, at, at + len(opening), is_claim, "", block, presumes)
            start += lead_in.end()
        if text := block.text[start:end]:
            plain = plain_sentence(text)
            names_topic = _is_label(text, block) and is_topic(plain)
            is_claim = any(map(str.isalnum, plain)) and not names_topic
            presumes = presumed(plain) if names_topic else frozenset()
            place = block.start + start, block.start + end
            yield Segment(text, *place, is_claim, speaker, block, presumes)


def _is_label(sentence: str, block: Block) -> bool:
    if block.kind == "heading" or sentence.rstrip("*_").endswith(":"):
        return True
    # The bold of "**1. Costs**" opens before the item's number.
    is_bold = is_in_bold(sentence) or (block.kind == "item" and is_in_bold(f"**{sentence}"))
    return is_bold and block.text.startswith(sentence)
