"""The tries that an unsupported sentence gets: a correction, a trim, or a writer's words."""

import itertools
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.detection.detector import Finding
from cpmi_fairseq.detection.verdict import Word
from cpmi_fairseq.text.cohesion import breaks_off, is_finished, overlaps
from cpmi_fairseq.text.names import BARE_WORD, is_name, unsupported_names
from cpmi_fairseq.text.segments import WORD, plain_sentence
from cpmi_fairseq.text.words import FUNCTION_WORDS
from cpmi_fairseq.verifying.correcting import corrections, is_wholesale
from cpmi_fairseq.verifying.drafts import Correction
from cpmi_fairseq.verifying.editing import CORRECTED, REWRITTEN, TRIMMED
from cpmi_fairseq.verifying.marks import has_same_marks
from cpmi_fairseq.verifying.trimming import trimmed

# Among several tries, one may fool the detector by chance, so a mend must stay below this share of
# the limit. A trim only says less, and new words other than a name or a figure make a new claim.
_SHARE_OF_A_TRIM, _SHARE_OF_A_FACT, SHARE_OF_NEW_WORDS = 0.75, 0.6, 0.25
_FEWEST_WORDS = 4
# A word is a culprit if its risk is this near the worst word's. The rest only stand beside one.
_NEAR_THE_WORST = 0.85
# A correction of this chance is tried before a trim.
_LIKELY = 0.4
# A phrase was put right if its words' risk is now below this share of the worst word's.
_CLEARED = 0.6


class Mend(NamedTuple):
    """Its risk must be below `share` of the limit. `new` holds the characters put in."""

    action: str
    text: str
    share: float = SHARE_OF_NEW_WORDS
    new: range = range(0)


@dataclass
class Mender:
    """Mends one sentence, within `tries` checks. `others` are the sentences not to repeat.

    `check` rules on a text in the sentence's place, with offsets from the start of that text.
    """

    check: Callable[[str], Finding]
    max_risk: float
    document: Document
    others: Sequence[str]
    tries: int
    _seen: set[str] = field(default_factory=set)

    def mend(
        self, failed: Finding | None, request: Correction | None
    ) -> Generator[Correction, list[str], Mend | None]:
        """Yields its requests to the writer, which start from `request`, if there is one."""
        if failed:
            self._seen.add(failed.verdict.text)
            if mend := self._edit(failed, spare=bool(request) and self.tries > 1):
                return mend
        if request is None:
            return None
        asked, barred = [], tuple[str, ...]()
        if failed:
            verdict, culprits = failed.verdict, self._culprits(failed)
            barred = tuple(word.text for word in culprits)
            opening = " ".join(verdict.text[: culprits[0].start].split()) if culprits else ""
            asked = [
                replace(request, objection=verdict),
                replace(request, opening=opening, barred=barred),
            ]
        if request.draft.is_ours:
            asked.append(replace(request, barred=barred, is_free=True))
        for each in asked:
            if self.tries > 0 and (mend := self._written(each, (yield each))):
                return mend
        return None

    def _edit(self, failed: Finding, spare: int = 0, done: Mend | None = None) -> Mend | None:
        """Tries edits, and goes on from one that put its own phrase right. It leaves `spare` tries.

        `done` is what has been done to the sentence so far. Only facts are edited after that.
        """
        for mend in self._edits(failed):
            is_safe = mend.share > SHARE_OF_NEW_WORDS
            if self.tries <= spare:
                break
            if (
                mend.text in self._seen
                or overlaps(mend.text, self.others)
                or (done and not is_safe)
            ):
                continue
            found = self._check(mend.text)
            is_progress = is_safe and _is_progress(mend, failed, found)
            if done:
                action = mend.action if done.action == TRIMMED else done.action
                mend = mend._replace(action=action, share=min(mend.share, done.share))
            if self._passes(mend, found):
                return mend
            if is_progress and (more := self._edit(found, spare, mend)):
                return more
        return None

    def _edits(self, failed: Finding) -> Iterator[Mend]:
        text, found = failed.verdict.text, list(corrections(failed, self.document.text))
        likely = sum(each.chance >= _LIKELY for each in found)
        corrected = (
            Mend(
                CORRECTED,
                each.text,
                _SHARE_OF_A_FACT if each.is_fact else SHARE_OF_NEW_WORDS,
                each.new,
            )
            for each in found
        )
        yield from itertools.islice(corrected, likely)
        places = [len(text[: word.start].split()) for word in self._culprits(failed)]
        if shorter := trimmed(text, places):
            yield Mend(TRIMMED, shorter, _SHARE_OF_A_TRIM)
        yield from corrected

    def _written(self, request: Correction, replies: list[str]) -> Mend | None:
        """Checks the first reply that is worth it, preferring one with no new name."""
        old = request.sentence
        usable = [
            each
            for each in replies
            if each not in self._seen and not overlaps(each, self.others)
            if request.is_free or (has_same_marks(old, each) and not is_wholesale(old, each))
            if (is_finished(each) and not breaks_off(each) and len(each.split()) >= _FEWEST_WORDS)
            or not (request.is_free or is_finished(old))
        ]
        if not usable:
            return None
        text = min(usable, key=lambda each: bool(self._new_names(each)))
        mend = (
            Mend(CORRECTED, text, _SHARE_OF_A_FACT) if request.objection else Mend(REWRITTEN, text)
        )
        found = self._check(text)
        return mend if self._passes(mend, found) else self._edit(found, done=mend)

    def _check(self, text: str) -> Finding:
        self.tries -= 1
        self._seen.add(text)
        return self.check(text)

    def _passes(self, mend: Mend, found: Finding) -> bool:
        risk = found.verdict.risk
        is_trusted = found.verdict.supported and (risk < mend.share * self.max_risk or not risk)
        is_worked_out = bool(found.score.working)
        return is_trusted and (is_worked_out or not self._new_names(mend.text))

    def _new_names(self, text: str) -> set[str]:
        """A plural or a participle that opens the sentence is no name, despite its capital."""
        opening = BARE_WORD.search(text)
        new = set(unsupported_names(self.document.text, plain_sentence(text)))
        return new - {opening[0]} if opening and opening[0].endswith(("ing", "ed", "s")) else new

    def _culprits(self, failed: Finding) -> list[Word]:
        """The names and numbers that the source lacks, or else the riskiest content words."""
        text, risks = failed.verdict.text, failed.score.words
        new, worst = self._new_names(text), max(risks, default=0)
        words = [
            Word(word[0], *word.span(), risk)
            for word, risk in zip(WORD.finditer(text), risks, strict=False)
        ]
        named = [word for word in words if new & set(BARE_WORD.findall(word.text))]
        # "League One" is one invention, though the source has "one".
        named = [
            word
            for word in words
            if word in named or (self._is_unseen_name(word) and any(_touch(word, n) for n in named))
        ]
        riskiest = [word for word in words if word.risk >= _NEAR_THE_WORST * worst]
        return named or [w for w in riskiest if w.text.lower() not in FUNCTION_WORDS] or riskiest

    def _is_unseen_name(self, word: Word) -> bool:
        return any(
            is_name(part) and part not in self.document.text
            for part in BARE_WORD.findall(word.text)
        )


def _is_progress(mend: Mend, before: Finding, after: Finding) -> bool:
    if not mend.new:
        return after.verdict.risk < before.verdict.risk
    words = zip(WORD.finditer(mend.text), after.score.words, strict=False)
    own = [
        risk for word, risk in words if word.start() < mend.new.stop and word.end() > mend.new.start
    ]
    return max(own, default=1) < _CLEARED * max(after.score.words, default=0)


def _touch(one: Word, other: Word) -> bool:
    return one.end + 1 == other.start or other.end + 1 == one.start
