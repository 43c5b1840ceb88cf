"""A transcript of speech, without the hesitations and sound marks that a summarizer would copy."""

import re

from cpmi_fairseq.text.segments import SPEAKER

_SOUNDS = (
    "vocalsound|nonvocalsound|disfmarker|gap|pause|comment|inaudible|unintelligible|crosstalk"
    "|laughter|laughs|coughs|noise|silence"
)
# In capitals, UM and ER are names. "mm" after a number is a unit.
_HESITATION = r"(?:[Uu]h ?- ?huh|[MmHh]m+ ?- ?hm+|[Uu]h+|[Uu]m+|[Ee]rm?|[Hh]m+|(?<!\d )[Mm]m+)"
_NOISE = re.compile(rf"[\[{{(](?i:{_SOUNDS})[\]}})]|(?<![\w'’-]){_HESITATION}(?![\w'’-])(?: ?,)?")
# Words that are never doubled on purpose, as "that that" and "had had" may be.
_STUTTER = re.compile(r"\b(the|an?|i|we|it|and|to|of|if|but)(?: \1)+(?![\w'’])", re.IGNORECASE)
_LOOSE_MARKS = re.compile(r"(?:,? ?,)* ?([,.?!])(?: [,.](?!\S))*(?!\S)")


def is_transcript(text: str) -> bool:
    """Whether most of its lines are speakers' turns."""
    lines = [line for line in text.splitlines() if line.strip()]
    return len(lines) > 1 and 2 * sum(bool(SPEAKER.match(line)) for line in lines) > len(lines)


def tidied(text: str) -> str:
    """A turn that says nothing is left out. Any text but a transcript stays as it is."""
    if not is_transcript(text):
        return text
    lines = ((SPEAKER.match(line), line) for line in text.splitlines())
    return "\n".join(
        line if turn is None else turn[0] + said
        for turn, line in lines
        if turn is None or (said := _said(line[turn.end() :]))
    )


def _said(turn: str) -> str:
    words = " ".join(_NOISE.sub(" ", turn).split())
    said = _LOOSE_MARKS.sub(r"\1", _STUTTER.sub(r"\1", words))
    return re.sub(r"\A[,.?!]+(?:\s+|\Z)", "", said)
