"""Paragraphs from the lines of printed pages.

A PDF records where each line is, and not why it ends there. A line was wrapped if the next word
would not have fitted on it; any other break is the author's.
"""

import re
import statistics
from collections.abc import Callable, Sequence
from itertools import pairwise

import regex

from cpmi_fairseq.files.pdf_lines import Line

_BULLET = re.compile(r"^[•◦▪●■‣\ue000-\uf8ff] ?")
_NUMBER_OR_SPEAKER = re.compile(r"\d{1,2}[.)] |\S+( [A-Z0-9]\S*){0,2}: ")
_CONTENTS_ENTRY = re.compile(r"(\. ?){4} ?\d+$")
_SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’)\]]*$")
_UNSPACED = regex.compile(r"[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Thai}\uff01-\uff65]")
_NEIGHBOURS = 12


def unwrap(lines: Sequence[Line]) -> str:
    """One line a paragraph, with a blank line between two."""
    if not lines:
        return ""
    layout, join = _Layout(lines), _joiner(lines)
    breaks = [layout.break_after(at) for at in range(len(lines) - 1)]
    # Where no paragraph is set off by space, a mere new line is how each begins.
    if not layout.has_spaced_paragraphs:
        breaks = [found and "\n\n" for found in breaks]
    texts = [_BULLET.sub("", line.text) for line in lines]
    pieces = [
        text + found if found else join(text, following)
        for (text, following), found in zip(pairwise(texts), breaks, strict=True)
    ]
    return "".join([*pieces, texts[-1]])


class _Layout:
    def __init__(self, lines: Sequence[Line]) -> None:
        self._lines = lines
        self._left_margin = min(line.left for line in lines)
        pairs = list(pairwise(lines))
        self._surely_wrapped = [_is_surely_wrapped(*pair) for pair in pairs]
        steps = [_step(*pair) for pair in pairs]
        inner = [step for step, sure in zip(steps, self._surely_wrapped, strict=True) if sure]
        known = [step for step in inner if step] or [min(filter(None, [*steps, 1.5]))]
        self._widest_step = 1.2 * statistics.median(known)
        self.has_spaced_paragraphs = any(
            step > self._widest_step and _same_size(*pair) and _SENTENCE_END.search(pair[0].text)
            for step, pair in zip(steps, pairs, strict=True)
        )

    def break_after(self, at: int) -> str:
        """Nothing if the line was wrapped; else one line feed, or two before a new paragraph."""
        line, following = self._lines[at : at + 2]
        step = _step(line, following)
        if step > self._widest_step:
            return "\n\n"
        if self._surely_wrapped[at]:
            return ""
        if not _same_size(line, following):
            return "\n\n"
        if _CONTENTS_ENTRY.search(line.text[-20:]):
            return "\n"
        if _starts_item(line, following):
            return "\n" if step or self._follows_close_item(at) else "\n\n"
        if not self._is_full(at):
            return "\n" if step else "\n\n"
        is_indented = step and following.left > line.left + line.height / 2
        return "\n\n" if is_indented and _SENTENCE_END.search(line.text) else ""

    def _follows_close_item(self, at: int) -> bool:
        """A page's end hides the space before an item, so that before the last item stands in."""
        for earlier in reversed(range(max(0, at - _NEIGHBOURS), at)):
            pair = self._lines[earlier : earlier + 2]
            step = _step(*pair)
            if not 0 < step <= self._widest_step:
                return False
            if _starts_item(*pair):
                return True
        return False

    def _is_full(self, at: int) -> bool:
        line, following = self._lines[at : at + 2]
        nearby = range(max(0, at - _NEIGHBOURS), min(at + _NEIGHBOURS, len(self._lines) - 1))
        in_column = [
            self._lines[each].right
            for each in nearby
            if self._surely_wrapped[each]
            and abs(self._lines[each].left - line.left) < 4 * line.height
        ]
        margin = max(in_column, default=line.page_width - self._left_margin)
        word = 2 * line.height if _UNSPACED.match(following.text) else following.first_word_width
        return line.right + line.height / 2 + word > margin


def _step(line: Line, following: Line) -> float:
    """The distance down to the next line, in line heights; 0 if that starts a page or a column."""
    drop = line.bottom - following.bottom if line.page == following.page else 0
    step = drop / max(line.height, following.height, 1)
    return step if step > 0.5 else 0


def _starts_item(line: Line, following: Line) -> bool:
    """Whether `following` begins an entry of a list, or a speaker's turn."""
    is_labelled = _SENTENCE_END.search(line.text) and _NUMBER_OR_SPEAKER.match(following.text)
    return bool(is_labelled or _BULLET.match(following.text))


def _same_size(line: Line, following: Line) -> bool:
    return abs(line.height - following.height) < 0.1 * line.height


def _is_surely_wrapped(line: Line, following: Line) -> bool:
    """Whether a long line stops in the middle of a sentence."""
    is_long = line.right - line.left > 0.25 * line.page_width
    is_heading = line.height > 1.3 * following.height
    return (
        is_long
        and not is_heading
        and following.text[0].islower()
        and not _SENTENCE_END.search(line.text)
    )


def _joiner(lines: Sequence[Line]) -> Callable[[str, str], str]:
    """A function that gives a wrapped line's text, ready for the next line to follow it."""
    words = {word.lower() for line in lines for word in re.findall(r"\w+(?:-\w+)*", line.text)}

    def halves(text: str, following: str) -> tuple[str, str] | None:
        head, tail = re.search(r"\b([^\W\d]+)-$", text[-60:]), re.match(r"[^\W\d]+", following)
        return (head[1].lower(), tail[0]) if head and tail and tail[0].islower() else None

    # Most programs break only at a word's own hyphen. One that adds hyphens gives itself away by
    # splitting a word that stands whole elsewhere.
    broken = (halves(line.text, following.text) for line, following in pairwise(lines))
    adds_hyphens = any("".join(pair) in words for pair in broken if pair)

    def join(text: str, following: str) -> str:
        pair = halves(text, following)
        if text.endswith("\xad") or (pair and adds_hyphens and "-".join(pair) not in words):
            return text[:-1]
        unspaced = _UNSPACED.match(text[-1:]) and _UNSPACED.match(following)
        at_dash = re.search(r"\S[-–—]$", text[-2:]) or re.match(r"—\S", following)
        return text if unspaced or at_dash else f"{text} "

    return join
