"""The tries that an unsupported sentence gets: a trim, or new words from the summarizer."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass

from cpmi_fairseq.detection import SentenceVerdict, Word
from cpmi_fairseq.text.cohesion import breaks_off, is_finished, overlaps
from cpmi_fairseq.text.names import BARE_WORD, is_name, unsupported_names
from cpmi_fairseq.text.segments import Segment
from cpmi_fairseq.text.words import FUNCTION_WORDS
from cpmi_fairseq.verifying.editing import REWRITTEN, TRIMMED
from cpmi_fairseq.verifying.gate import REWRITE_SHARE, TRIM_SHARE, Gate
from cpmi_fairseq.verifying.trimming import trimmed

_FEWEST_WORDS = 4
# A word is a culprit if its risk is this near the worst word's. The rest only stand beside one.
_NEAR_THE_WORST = 0.85


@dataclass(frozen=True)
class Rewrite:
    """A request for one sentence that follows `before`, starts with `opening` and avoids `barred`.

    `replaced` is the draft's sentence. The answer is a list of sentences, the best first.
    """

    replaced: Segment
    before: str
    opening: str = ""
    barred: Sequence[str] = ()


Mended = tuple[str, SentenceVerdict]


@dataclass
class Mender:
    """Mends one sentence, within `tries` checks. `others` are the sentences not to repeat."""

    gate: Gate
    document: str
    earlier: Sequence[str]
    others: Sequence[str]
    tries: int

    def mend(
        self, failed: SentenceVerdict | None, rewrite: Rewrite | None
    ) -> Generator[Rewrite, list[str], Mended | None]:
        """Yields its requests to the summarizer, if `rewrite` says that there is one."""
        self._seen = {failed.text} if failed else set()
        self._share = TRIM_SHARE
        if failed and (verdict := self._trim(failed)):
            return TRIMMED, verdict
        barred: list[str] = []
        self._share = REWRITE_SHARE
        # First from the word at fault, which keeps what was right. Then from the start.
        for keeps_opening in (True, False) if failed else (False,):
            if rewrite is None or self.tries < 1:
                break
            opening = ""
            if failed:
                culprits = self._culprits(failed)
                barred += [word.text for word in culprits]
                opening = (
                    " ".join(failed.text[: culprits[0].start].split()) if keeps_opening else ""
                )
            written = yield Rewrite(rewrite.replaced, rewrite.before, opening, tuple(barred))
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
            usable, key=lambda each: bool(unsupported_names(self.document, each)), default=None
        )

    def _check(self, sentence: str) -> SentenceVerdict:
        self.tries -= 1
        self._seen.add(sentence)
        return self.gate.mended(self.document, sentence, self.earlier, self._share)

    def _culprits(self, failed: SentenceVerdict) -> list[Word]:
        """The names and numbers that the source lacks, or else the riskiest content words."""
        new = set(unsupported_names(self.document, failed.text))
        named = [word for word in failed.unsupported if new & set(BARE_WORD.findall(word.text))]
        # "League One" is one invention, though the source has "one".
        named = [
            word
            for word in failed.unsupported
            if word in named or (self._is_unseen_name(word) and any(_touch(word, n) for n in named))
        ]
        content = [w for w in failed.unsupported if w.text.lower() not in FUNCTION_WORDS]
        words = content or failed.unsupported
        worst = max(word.risk for word in words)
        return named or [word for word in words if word.risk >= _NEAR_THE_WORST * worst]

    def _is_unseen_name(self, word: Word) -> bool:
        return any(
            is_name(part) and part not in self.document for part in BARE_WORD.findall(word.text)
        )


def _touch(one: Word, other: Word) -> bool:
    return one.end + 1 == other.start or other.end + 1 == one.start
