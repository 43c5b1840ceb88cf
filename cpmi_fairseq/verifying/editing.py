"""A summary whose sentences are replaced or removed in turn, with all else left byte for byte."""

import bisect
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from cpmi_fairseq.detection.verdict import SentenceVerdict
from cpmi_fairseq.text.blocks import Block, blocks
from cpmi_fairseq.text.segments import Segment, segments_of
from cpmi_fairseq.verifying.marks import Marks, marks_of

KEPT, CORRECTED, TRIMMED, REWRITTEN, QUOTED, DROPPED = ACTIONS = (
    *("kept", "corrected", "trimmed"),
    *("rewritten", "quoted", "dropped"),
)

# A sentence is first checked beside this much of its summary, which keeps the time linear.
_SENTENCES_BEFORE, _CHARACTERS_AFTER = 8, 300
_REST_OF_LINE = re.compile(r"[ \t]*(?:\r\n|\n|\r|\Z)")
_SPACES, _WHITESPACE = re.compile(r"[ \t]*"), re.compile(r"\s*")
_NEXT_LINE = re.compile(r"[^\n]*\n[^\n]*")
_BLANK_LINES = re.compile(r"(?:[ \t]*\r?\n)*")
_UNDERLINE = re.compile(r"[ \t]*(?:=+|-+)[ \t]*(?:\r?\n|\Z)")


@dataclass(frozen=True)
class Outcome:
    """What became of a sentence. `text` is empty if it was dropped.

    `verdict` is the one that the original got, unless its form decided. `is_lost` says that
    nothing now makes its claim. If it `may_fail`, it stays without the detector's support.
    """

    original: Segment
    action: str
    text: str
    reason: str = ""
    verdict: SentenceVerdict | None = None
    is_lost: bool = False
    may_fail: bool = False


class EditedSummary:
    """Without `keeps_tail`, it ends with its last sentence, and not with a heading or a marker."""

    def __init__(self, draft: str, keeps_tail: bool = True) -> None:
        self.draft = draft
        self._keeps_tail = keeps_tail
        self.outcomes: list[Outcome] = []
        self._by_end: dict[int, Outcome] = {}
        self._text = ""
        self._copied_to = 0
        # The outcomes that have a text, with where it starts and ends in `_text`.
        self._standing: list[Outcome] = []
        self._starts: list[int] = []
        self._end = 0
        # The marks of dropped sentences that end `_text`, and wait for the next sentence.
        self._carried = Marks()

    @property
    def text(self) -> str:
        """The summary, with the rest of the draft after the last sentence that was settled."""
        if not self._keeps_tail:
            return self._text[: self._end]
        text = self._text + self.draft[self._copied_to :]
        ending = self.draft[len(self.draft.rstrip()) :]
        return text.rstrip() + ending if text.strip() else ""

    def last_kept(self, count: int) -> list[str]:
        return [each.text for each in self._standing[-count:]]

    def outcome_ending_at(self, end: int) -> Outcome | None:
        return self._by_end.get(end)

    def marks(self, sentence: Segment) -> Marks:
        return self._marks.get(sentence.start, Marks()) if sentence.block else Marks()

    def lead_of(self, sentence: Segment) -> str:
        """The lead-in, the outer item or the heading over a list's item, or a sentence's label."""
        parent = sentence.block.parent if sentence.block and sentence.block.kind == "item" else None
        last = parent and self._by_end.get(parent.end)
        return last.text if last else parent.text if parent else self.marks(sentence).label

    def before(self, sentence: Segment) -> str:
        """What now comes before the draft's next sentence."""
        return self._text + self.draft[self._copied_to : sentence.start]

    def around(self, sentence: Segment, text: str) -> tuple[str, int]:
        """`text` in the next sentence's place, with all that it hangs from, and its start there."""
        before = self.before(sentence)
        if len(self._standing) > _SENTENCES_BEFORE:
            first, start = self._standing[-_SENTENCES_BEFORE], self._starts[-_SENTENCES_BEFORE]
            block = first.original.block
            if block and block.start == first.original.start:
                start = before.rfind("\n", 0, start) + 1
            parents = sentence.block.parents if sentence.block else ()
            above = (self._line_of(each) for each in parents if each.start < first.original.start)
            before = "\n".join([*above, before[start:]])
        return before + text + self.draft[sentence.end :][:_CHARACTERS_AFTER], len(before)

    def _line_of(self, block: Block) -> str:
        """A block as it now stands, with its marker, and a header with the rule under it."""
        end = _match_end(_NEXT_LINE, self.draft, block.end) if block.kind == "header" else block.end
        line = self.draft[self.draft.rfind("\n", 0, block.start) + 1 : end]
        last = self._by_end.get(block.end)
        return line.replace(last.original.text, last.text) if last else line

    def verdicts_if_untouched(self) -> list[SentenceVerdict]:
        """The sentences' own verdicts, if each was kept and was checked beside all the others."""
        is_whole = len(self.outcomes) <= _SENTENCES_BEFORE
        if not (is_whole and all(each.action == KEPT for each in self.outcomes)):
            return []
        placed = zip(self._starts, self.outcomes, strict=True)
        return [moved(each.verdict, start) for start, each in placed if each.verdict]

    def paired(
        self, verdicts: Sequence[SentenceVerdict]
    ) -> Iterator[tuple[Outcome | None, SentenceVerdict]]:
        """The finished summary's verdicts, each with its outcome. A quote gets one in all."""

        def owner(verdict: SentenceVerdict) -> int:
            place = bisect.bisect_left(self._starts, verdict.end) - 1
            is_inside = place >= 0 and verdict.start < self._starts[place] + len(
                self._standing[place].text
            )
            return place if is_inside else -1 - verdict.start

        text = self.text
        for place, own in itertools.groupby(verdicts, owner):
            yield self._standing[place] if place >= 0 else None, merged(list(own), text)

    def settle(self, outcome: Outcome) -> None:
        sentence = outcome.original
        self._text = self.before(sentence)
        self.outcomes.append(outcome)
        self._by_end[sentence.end] = outcome
        if outcome.text:
            self._standing.append(outcome)
            self._starts.append(len(self._text))
            self._text += outcome.text
            self._end, self._copied_to, self._carried = len(self._text), sentence.end, Marks()
        elif not self._carry_marks(sentence):
            self._close_gap(sentence)

    def _carry_marks(self, dropped: Segment) -> bool:
        """Hands a dropped sentence's marks to its neighbours. Says if the next one gets any."""
        self._text = self._text.removesuffix(self._carried.around(""))
        marks = self._carried.then(self.marks(dropped))
        if marks.closes:
            kept = self._text.rstrip()
            self._text = "".join([kept, *marks.closes, self._text[len(kept) :]])
            self._end = len(self._text.rstrip())
        goes_on = dropped.block and dropped.end < dropped.block.end
        self._carried = replace(marks, closes=[]) if goes_on else Marks()
        self._text += self._carried.around("")
        self._copied_to = _match_end(_WHITESPACE, self.draft, dropped.end)
        return self._carried != Marks()

    def _close_gap(self, dropped: Segment) -> None:
        end = dropped.end
        earlier, line_break, line = self._text.rpartition("\n")
        rest = _REST_OF_LINE.match(self.draft, end)
        block = dropped.block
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

    @cached_property
    def _marks(self) -> dict[int, Marks]:
        return marks_of([sentence for block in self._blocks for sentence in segments_of(block)])

    def _drop_empty_labels(self, dropped: Block | None, end: int) -> int:
        """A lead-in or a heading with nothing left under it would claim what follows."""
        place = bisect.bisect_left(self._blocks, end, key=lambda each: each.start)
        still_used = {
            each.start for block in self._blocks[place : place + 1] for each in block.parents
        }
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


def merged(verdicts: Sequence[SentenceVerdict], summary: str) -> SentenceVerdict:
    """The verdict of the worst of neighbouring claims, with the unsupported words of them all."""
    start, end = verdicts[0].start, verdicts[-1].end
    worst = max(verdicts, key=lambda each: (not each.supported, each.risk))
    own = worst.unsupported
    words = [w if w in own else replace(w, passage=None) for v in verdicts for w in v.unsupported]
    return replace(worst, text=summary[start:end], start=start, end=end, unsupported=words)


def moved(verdict: SentenceVerdict, by: int) -> SentenceVerdict:
    words = [replace(w, start=w.start + by, end=w.end + by) for w in verdict.unsupported]
    return replace(verdict, start=verdict.start + by, end=verdict.end + by, unsupported=words)


def _match_end(pattern: re.Pattern[str], text: str, start: int) -> int:
    match = pattern.match(text, start)
    return match.end() if match else start
