"""A transcript of speech, without the hesitations and sound marks that a summarizer would copy."""

import re
from collections.abc import Sequence

from cpmi_fairseq.text.blocks import SPEAKER
from cpmi_fairseq.text.segments import Segment, segments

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
# A question and its answer are a dialogue, though each speaker speaks only once.
_MOST_SINGLE_TURNS = 2


def is_dialogue(sentences: Sequence[Segment]) -> bool:
    """Whether most sentences are in speakers' turns. A form, whose labels all differ, is none."""
    spoken = [sentence for sentence in sentences if sentence.speaker]
    turns = [each.speaker for each in spoken if each.text.lstrip("*_").startswith(each.speaker)]
    is_form = len(set(turns)) == len(turns) > _MOST_SINGLE_TURNS
    return 2 * len(spoken) > len(sentences) and len(turns) > 1 and not is_form


def is_transcript(text: str) -> bool:
    return is_dialogue(segments(text))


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
