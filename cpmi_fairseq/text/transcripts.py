"""A transcript of speech, without the hesitations and sound marks that a summarizer would copy."""

import re

from cpmi_fairseq.text.segments import SPEAKER

_SOUND = re.compile(
    r"[\[{(](?:vocalsound|nonvocalsound|disfmarker|gap|pause|comment|inaudible|unintelligible"
    r"|crosstalk|laughter|laughs|coughs|noise|silence)[\]})]",
    re.IGNORECASE,
)
# Without one of these, "um" may be a German word, a name or a unit.
_VERBATIM = re.compile(r"\b(?:[Uu]h\b|[Uu]m ?,)")
_BEFORE, _AFTER = r"(?<![\w'’/-])(?<!\d\s)", r"(?![\w'’/-])(?: ?,)?"
_ASSENT = re.compile(rf"{_BEFORE}(?:[Uu]h ?- ?huh|[MmHh]m+ ?- ?hm+){_AFTER}")
_HESITATION = re.compile(rf"{_BEFORE}(?:[Uu]h+|[Uu]m+|[Ee]rm|[Hh]m+|Mm+)(?! - ){_AFTER}")
# Not "that", "had", "it" or "to", which correct sentences double.
_STUTTER = re.compile(r"\b(the|an?|we|and|if|but)(?: \1)+(?![\w'’-])")
_LOOSE_MARKS = re.compile(r"(?: ?,){0,9} ?([,.?!])(?: [,.](?!\S)){0,9}(?!\S)")
_LEADING_MARKS = re.compile(r"\A[,.?!]+(?:\s+|\Z)")


def is_transcript(text: str) -> bool:
    """Whether most of its lines are turns, of speakers who speak more than once."""
    lines = [line for line in text.splitlines() if line.strip()]
    speakers = [turn["name"] for turn in map(SPEAKER.match, lines) if turn]
    return 2 * len(speakers) > len(lines) and 2 * len(set(speakers)) <= len(speakers)


def tidied(text: str) -> str:
    """A turn that says nothing is left out. Any text but verbatim English speech stays as it is."""
    if not (_VERBATIM.search(text) and is_transcript(text)):
        return text
    kept: list[str] = []
    label = ""  # Of a turn that has said nothing so far.
    for line in text.splitlines():
        turn = SPEAKER.match(line)
        label = turn[0] if turn else label
        is_answer = bool(kept) and kept[-1].endswith("?")
        if said := _said(line[turn.end() if turn else 0 :], is_answer):
            kept.append(label + said)
            label = ""
    return "\n".join(kept) or text


def _said(turn: str, is_answer: bool) -> str:
    for noise in (_SOUND, _HESITATION) if is_answer else (_SOUND, _ASSENT, _HESITATION):
        turn = noise.sub(" ", turn)
    words = _STUTTER.sub(r"\1", " ".join(turn.split()))
    return _LEADING_MARKS.sub("", _LOOSE_MARKS.sub(r"\1", words))
