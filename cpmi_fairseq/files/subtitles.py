"""WebVTT and SubRip files as speakers' turns, one a line."""

import html
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from cpmi_fairseq.core.documents import MAX_DOCUMENT_CHARACTERS, too_long
from cpmi_fairseq.core.files import decode
from cpmi_fairseq.core.source_files import SourceFile
from cpmi_fairseq.files.libraries import library, reading_as, unread_warnings
from cpmi_fairseq.files.packed import read_bytes

MAX_SUBTITLE_BYTES = 32_000_000

_TIMING = re.compile(r"^[\d:.,; \t]+-{1,2}>", re.MULTILINE)
_CUE_TEXT = re.compile(r"-->.*((?:\n.+)*)")
_SPACES_BEFORE_A_CUE = re.compile(r"\n[ \t]+(?=\n(?:.*\n)?[\d:., ]+-->)")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>")
_WORD_TIME = re.compile(r"<\d[\d:.]+>")
_MARKUP = re.compile(
    r"<rt>[^<]*|</?(?:[vcibus]|lang|ruby|rt|font)(?:[.\s][^<>]*)?>|<\d[\d:.]+>|\{\\[^{}]*\}",
    re.IGNORECASE,
)
# A dash or >> marks a change of speaker, and up to four words before a colon may name one.
_OPENING = re.compile(r"(>>+ ?|[-–](?! ?\d) ?)?(?:([^\s:.,!?][^\s:!?]*(?: [^\s:!?]+){0,3}): )?")


def read_subtitles(path: Path, name: object, layout: str) -> SourceFile:
    text = decode(read_bytes(path, name, MAX_SUBTITLE_BYTES), name)
    text = text.replace("\r\n", "\n").replace("\r", "\n").strip()
    text = _SPACES_BEFORE_A_CUE.sub("\n", text)
    timings = len(_TIMING.findall(text))
    # Far too much is refused before the slower parsing. Captions may show a line three times.
    size = len(_MARKUP.sub("", "".join(_CUE_TEXT.findall(text))))
    if timings > MAX_DOCUMENT_CHARACTERS // 5 or size > 4 * MAX_DOCUMENT_CHARACTERS:
        raise too_long(name)
    with reading_as("a file of subtitles", name):
        if layout == "vtt":
            cues = [each.raw_text for each in library("webvtt", name).from_string(text)]
        else:
            events = library("pysubs2", name).SSAFile.from_string(text, "srt", keep_html_tags=True)
            cues = [each.text.replace(r"\N", "\n") for each in events]
    lines = _spoken_lines(cues)
    if _WORD_TIME.search(text):
        # Captions that roll up show each line again in the cues after it.
        lines = (line for line, _ in groupby(lines))
    unread = Counter({"cues whose times are faulty": timings - len(cues)})
    return SourceFile("\n".join(_turns(lines)), warnings=unread_warnings(unread))


def _spoken_lines(cues: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each line, after the voice that its cue marks it with, which may be empty."""
    for cue in cues:
        parts = ["", *_VOICE.split(cue)]
        for voice, speech in zip(parts[::2], parts[1::2], strict=True):
            for line in _MARKUP.sub("", speech).split("\n"):
                if words := html.unescape(line).split():
                    yield " ".join(html.unescape(voice).split()), " ".join(words)


def _turns(lines: Iterable[tuple[str, str]]) -> Iterator[str]:
    turns: list[tuple[str, list[str]]] = []
    last_voice = ""
    for voice, line in lines:
        speaker, is_new = voice, voice != last_voice
        if not voice and (opening := _OPENING.match(line)):
            dash, speaker = opening[1], opening[2] if _is_name(opening[2] or "") else ""
            line = line[opening.end() if speaker else len(dash or "") :]
            is_new = is_new or bool(dash)
        if not turns or (speaker != turns[-1][0] if speaker else is_new):
            turns.append((speaker, []))
        turns[-1][1].append(line)
        last_voice = voice
    for speaker, speech in turns:
        if text := " ".join(filter(None, speech)):
            yield f"{speaker}: {text}" if speaker else text


def _is_name(text: str) -> bool:
    """A name starts and ends with a word that is not in lower case, as `Ana de Souza` does."""
    words = text.split()
    return bool(words) and not words[0].islower() and not words[-1].islower()
