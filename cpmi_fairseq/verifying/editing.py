"""A summary whose sentences are replaced or removed in turn, with all else left byte for byte."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from cpmi_fairseq.detection.verdict import SentenceVerdict
from cpmi_fairseq.text.blocks import Block, blocks
from cpmi_fairseq.text.segments import Segment

KEPT, TRIMMED, REWRITTEN, QUOTED, DROPPED = "kept", "trimmed", "rewritten", "quoted", "dropped"

_REST_OF_LINE = re.compile(r"[ \t]*(?:\r\n|\n|\r|\Z)")
_SPACES = re.compile(r"[ \t]*")
_BLANK_LINES = re.compile(r"(?:[ \t]*\r?\n)*")
_UNDERLINE = re.compile(r"[ \t]*(?:=+|-+)[ \t]*(?:\r?\n|\Z)")


@dataclass(frozen=True)
class Outcome:
    """What became of a sentence. `verdict` is on its new text, and None if it was dropped.

    `objection` is the verdict that it failed, if the reason was not its form.
    """

    original: Segment
    action: str
    verdict: SentenceVerdict | None
    reason: str = ""
    objection: SentenceVerdict | None = None


class EditedSummary:
    """Without `keeps_tail`, it ends with its last sentence, and not with a heading or a marker."""

    def __init__(self, draft: str, keeps_tail: bool = True) -> None:
        self.draft = draft
        self._keeps_tail = keeps_tail
        self.outcomes: list[Outcome] = []
        self._text = ""
        self._copied_to = 0
        self._starts: list[int] = []

    @property
    def kept(self) -> list[str]:
        return [verdict.text for _, verdict in self._standing()]

    @property
    def text(self) -> str:
        """The summary, with the rest of the draft after the last sentence that was settled."""
        if not self._keeps_tail:
            return self._text[: self._starts[-1] + len(self.kept[-1])] if self._starts else ""
        text = self._text + self.draft[self._copied_to :]
        ending = self.draft[len(self.draft.rstrip()) :]
        return text.rstrip() + ending if text.strip() else ""

    def before(self, sentence: Segment) -> str:
        """What now comes before the draft's next sentence."""
        return self._text + self.draft[self._copied_to : sentence.start]

    def settle(self, outcome: Outcome) -> None:
        self._text, end = self.before(outcome.original), outcome.original.end
        self.outcomes.append(outcome)
        if outcome.verdict is not None:
            self._starts.append(len(self._text))
            self._text += outcome.verdict.text
            self._copied_to = end
            return
        earlier, line_break, line = self._text.rpartition("\n")
        rest = _REST_OF_LINE.match(self.draft, end)
        block = outcome.original.block
        start = block.start if block else 0
        marker = self.draft[self.draft.rfind("\n", 0, start) + 1 : start]
        if rest and line.strip() in ("", marker.strip()):
            # It was alone on its line, so its list marker goes too, or else its paragraph.
            self._text, end = earlier + line_break, rest.end()
            if block and block.kind == "heading" and "#" not in marker:
                end = _match_end(_UNDERLINE, self.draft, end)
            if not earlier.rpartition("\n")[2].strip():
                end = _match_end(_BLANK_LINES, self.draft, end)
            end = self._drop_empty_labels(block, end)
        elif rest:
            self._text = self._text.rstrip(" \t")
        else:
            end = _match_end(_SPACES, self.draft, end)
        self._copied_to = end

    @cached_property
    def _blocks(self) -> list[Block]:
        return blocks(self.draft)

    def _drop_empty_labels(self, dropped: Block | None, end: int) -> int:
        """A lead-in or a heading with nothing left under it would claim what follows."""
        following = next((each for each in self._blocks if each.start >= end), None)
        still_used = {each.start for each in following.parents} if following else set()
        label = dropped and dropped.parent
        while label and label.start not in still_used and label.kind != "header":
            earlier, line_break, line = self._text.rstrip().rpartition("\n")
            is_claim = bool(self._starts) and self._starts[-1] >= len(earlier + line_break)
            if is_claim or not line.endswith(label.text):
                break
            self._text, label = earlier + line_break, label.parent
            if not earlier.rpartition("\n")[2].strip():
                end = _match_end(_BLANK_LINES, self.draft, end)
        return end

    def fields(self) -> dict[str, Any]:
        """The fields that the record of the edited summary gets."""
        sentences = [
            replace(verdict, start=start, end=start + len(verdict.text)).to_json()
            | {"quoted": outcome.action == QUOTED, "action": outcome.action}
            for start, (outcome, verdict) in zip(self._starts, self._standing(), strict=True)
        ]
        return {
            "original": self.draft,
            "sentences": sentences,
            "changes": [_change(each) for each in self.outcomes if each.action != KEPT],
            "supported": bool(sentences) and all(each["supported"] for each in sentences),
        }

    def _standing(self) -> Iterator[tuple[Outcome, SentenceVerdict]]:
        return ((each, each.verdict) for each in self.outcomes if each.verdict is not None)


def _change(outcome: Outcome) -> dict[str, Any]:
    original, objection = outcome.original, outcome.objection
    return {
        "action": outcome.action,
        "text": original.text,
        "start": original.start,
        "end": original.end,
        "replacement": outcome.verdict.text if outcome.verdict else "",
        "reason": outcome.reason,
        "risk": objection.risk if objection else None,
        "unsupported": [word.text for word in objection.unsupported] if objection else [],
    }


def _match_end(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start
