"""The tries that an unsupported sentence gets: a trim, or new words from the summarizer."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace

from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.detection.verdict import SentenceVerdict, Word
from cpmi_fairseq.text.cohesion import breaks_off, is_finished, overlaps
from cpmi_fairseq.text.names import BARE_WORD, is_name, unsupported_names
from cpmi_fairseq.text.segments import WORD
from cpmi_fairseq.text.words import FUNCTION_WORDS
from cpmi_fairseq.verifying.drafts import Correction
from cpmi_fairseq.verifying.editing import REWRITTEN, TRIMMED
from cpmi_fairseq.verifying.trimming import trimmed

# Among several tries, one may fool the detector by chance, so a mend must stay below this share of
# the limit. A trim only says less. New words make a new claim, and half of those that passed at the
# full limit were wrong.
_TRIM_SHARE, _REWRITE_SHARE = 0.75, 0.25
_FEWEST_WORDS = 4
# A word is a culprit if its risk is this near the worst word's. The rest only stand beside one.
_NEAR_THE_WORST = 0.85

Mended = tuple[str, SentenceVerdict]


@dataclass
class Mender:
    """Mends one sentence, within `tries` checks. `others` are the sentences not to repeat.

    `check` rules on a text in the sentence's place, at a given limit.
    """

    check: Callable[[str, float], SentenceVerdict]
    max_risk: float
    document: Document
    others: Sequence[str]
    tries: int

    def mend(
        self, failed: SentenceVerdict | None, request: Correction | None
    ) -> Generator[Correction, list[str], Mended | None]:
        """Yields its requests to the writer, which start from `request`, if there is one."""
        self._seen = {failed.text} if failed else set()
        self._share = _TRIM_SHARE
        if failed and (verdict := self._trim(failed)):
            return TRIMMED, verdict
        barred: list[str] = []
        self._share = _REWRITE_SHARE
        # First from the word at fault, which keeps what was right. Then from the start.
        for keeps_opening in (True, False) if failed else (False,):
            if request is None or self.tries < 1:
                break
            opening = ""
            if failed:
                culprits = self._culprits(failed)
                barred += [word.text for word in culprits]
                if keeps_opening and culprits:
                    opening = " ".join(failed.text[: culprits[0].start].split())
            written = yield replace(request, opening=opening, barred=tuple(barred))
            if sentence := self._best(written):
                failed = self._check(sentence)
                if verdict := failed if failed.supported else self._trim(failed):
                    return REWRITTEN, verdict
        return None

    def _trim(self, failed: SentenceVerdict) -> SentenceVerdict | None:
        """Cut, check, and cut again while that lowers the risk."""
        while self.tries > 0:
            places = [len(failed.text[: word.start].split()) for word in self._culprits(failed)]
            sentence = trimmed(failed.text, places)
            if sentence is None or sentence in self._seen or overlaps(sentence, self.others):
                break
            before, failed = failed, self._check(sentence)
            if failed.supported:
                return failed
            if failed.risk >= before.risk:
                break
        return None

    def _best(self, written: list[str]) -> str | None:
        """The first sentence that is worth a check, preferring one with no new name."""
        usable = [
            sentence
            for sentence in written
            if is_finished(sentence)
            and not breaks_off(sentence)
            and len(sentence.split()) >= _FEWEST_WORDS
            if sentence not in self._seen and not overlaps(sentence, self.others)
        ]
        return min(
            usable, key=lambda each: bool(unsupported_names(self.document.text, each)), default=None
        )

    def _check(self, sentence: str) -> SentenceVerdict:
        """The stricter verdict on a mend, which also fails for a name or number that is new."""
        self.tries -= 1
        self._seen.add(sentence)
        limit, new = self._share * self.max_risk, unsupported_names(self.document.text, sentence)
        found = self.check(sentence, limit)
        named = (word for word in WORD.finditer(sentence) if any(name in word[0] for name in new))
        at_fault = {word.start(): Word(word[0], *word.span(), found.risk) for word in named}
        at_fault |= {word.start: word for word in found.unsupported}
        words = [at_fault[start] for start in sorted(at_fault)]
        return replace(found, supported=found.supported and not words, unsupported=words)

    def _culprits(self, failed: SentenceVerdict) -> list[Word]:
        """The names and numbers that the source lacks, or else the riskiest content words."""
        new = set(unsupported_names(self.document.text, failed.text))
        named = [word for word in failed.unsupported if new & set(BARE_WORD.findall(word.text))]
        # "League One" is one invention, though the source has "one".
        named = [
            word
            for word in failed.unsupported
            if word in named or (self._is_unseen_name(word) and any(_touch(word, n) for n in named))
        ]
        content = [w for w in failed.unsupported if w.text.lower() not in FUNCTION_WORDS]
        words = content or failed.unsupported
        worst = max((word.risk for word in words), default=0)
        return named or [word for word in words if word.risk >= _NEAR_THE_WORST * worst]

    def _is_unseen_name(self, word: Word) -> bool:
        return any(
            is_name(part) and part not in self.document.text
            for part in BARE_WORD.findall(word.text)
        )


def _touch(one: Word, other: Word) -> bool:
    return one.end + 1 == other.start or other.end + 1 == one.start
