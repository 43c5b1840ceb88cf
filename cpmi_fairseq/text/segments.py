"""Sentences with their places, in text laid out as Markdown, lists or speakers' turns."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from cpmi_fairseq.text.cohesion import is_finished
from cpmi_fairseq.text.sentences import sentence_spans
from cpmi_fairseq.text.words import FUNCTION_WORDS

WORD = re.compile(r"\S+")

_LINE = re.compile(r"[^\n\r\u2028\u2029]*(?:\r\n|[\n\r\u2028\u2029]|\Z)")
_BULLET = r"[-*+•◦▪‣·\N{EN DASH}\N{EM DASH}](?:\s+\[[ xX]\])?"
_MARKER = re.compile(
    rf"\s*(?:(?:>+|(?P<heading>#{{1,6}})(?!\s+\d)|{_BULLET}|\**\(?(?:\d{{1,2}}|[a-z])[.)]\**)\s+){{1,4}}"
)
SPEAKER = re.compile(
    r"\s*[*_]*(?P<name>[^\s:.!?,]{1,30}(?:\.? [^\s:.!?,]{1,30}){0,3}?)[*_]* ?:[*_]*\s"
)
_BOLD_LINE = re.compile(r"\s*(\*\*|__)[^*_]+\1:?\s*")
_TABLE_ROW = re.compile(r"\s*(?:\||```)")
_MARKUP = re.compile(r"\]\([^)\s]{0,500}\)|(?<!\w)[*_`\[]+(?=\S)|(?<=\S)(?:[*`]+|_+(?!\w))")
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
_LEAST_WRAPPED_WIDTH = 30


@dataclass(frozen=True)
class Segment:
    """A sentence: `text` is `[start:end]` of the whole, without its list marker.

    It starts and ends at whitespace. `is_claim` is false for a lead-in such as "Here is a
    summary:", a topic's heading or a rule. `speaker` is the label that opens its turn.
    """

    text: str
    start: int
    end: int
    is_claim: bool = True
    speaker: str = ""

    @property
    def on_one_line(self) -> str:
        return " ".join(self.text.split())


def segments(text: str) -> list[Segment]:
    """Every sentence, in order. Only whitespace and markers lie between them."""
    found: list[Segment] = []
    for start, end, is_heading in _blocks(text):
        turn = SPEAKER.match(text, start, end)
        speaker = turn["name"] if turn and not _LEAD_IN.match(text[start:end].lstrip()) else ""
        for first, last in sentence_spans(text, start, end):
            found += _around_lead_in(text, first, last, is_heading, speaker)
    return found


def claims(text: str) -> list[Segment]:
    """The sentences that assert something."""
    return [segment for segment in segments(text) if segment.is_claim]


def cut_at_sentences(text: str) -> list[str]:
    """Each segment on one line, with the markers before it, so that no word is left out."""
    ends = [segment.end for segment in segments(text)][:-1]
    parts = (text[start:end].split() for start, end in itertools.pairwise([0, *ends, len(text)]))
    return [" ".join(words) for words in parts if words]


def without_markup(text: str) -> str:
    """`text` without Markdown's emphasis, code marks and links' addresses."""
    return _MARKUP.sub("", text)


def _around_lead_in(
    text: str, start: int, end: int, is_heading: bool, speaker: str
) -> Iterator[Segment]:
    if lead_in := _LEAD_IN.match(text[start:end]):
        opening = lead_in[0].rstrip()
        yield Segment(opening, start, start + len(opening), is_claim=False)
        start += lead_in.end()
    if sentence := text[start:end]:
        is_label = is_heading or sentence.rstrip("*_").endswith(":")
        is_topic = is_label and _TOPIC.fullmatch(sentence)
        is_claim = any(map(str.isalnum, sentence)) and not (is_topic or sentence.startswith("```"))
        yield Segment(sentence, start, end, is_claim, speaker)


def _blocks(text: str) -> Iterator[tuple[int, int, bool]]:
    """The start and end of each stretch that no sentence leaves, and whether it is a heading."""
    for lines in _paragraphs(text):
        width = max(len(line[0].rstrip()) for line in lines)
        is_prose = width >= _LEAST_WRAPPED_WIDTH and is_finished(lines[-1][0].rstrip())
        start, is_heading = lines[0].start(), False
        for before, line in zip([None, *lines], lines, strict=False):
            if before and not is_heading and _runs_on(before[0], line[0], width, is_prose):
                continue
            if before:
                yield start, before.end(), is_heading
            marker = _MARKER.match(line[0])
            start = line.start() + (marker.end() if marker else 0)
            is_bold = _BOLD_LINE.fullmatch(text, start, line.end())
            is_heading = bool(is_bold or (marker and marker["heading"]))
        yield start, lines[-1].end(), is_heading


def _paragraphs(text: str) -> Iterator[list[re.Match[str]]]:
    lines = []
    for line in _LINE.finditer(text):  # The last match is always empty.
        if line[0].strip():
            lines.append(line)
        elif lines:
            yield lines
            lines = []


def _runs_on(before: str, line: str, width: int, is_prose: bool) -> bool:
    """Whether the break between two lines only wraps a sentence."""
    before, opening = before.rstrip(), line.split()[0]
    if _MARKER.match(line) or _TABLE_ROW.match(line) or _TABLE_ROW.match(before):
        return False
    if before.rstrip("*_").endswith(":") or not any(map(str.isalnum, before)):
        return False
    is_full = is_prose and len(before) + 1 + len(opening) > width
    if SPEAKER.match(line):
        return is_full and not SPEAKER.match(before) and not is_finished(before)
    if opening[0].islower() or before.endswith(",") or before.split()[-1] in FUNCTION_WORDS:
        return True
    return is_full
