"""Going through a summary: each sentence is kept, mended, replaced by a quote, or dropped."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import partial

from cpmi_fairseq.detection.claims import claims_of
from cpmi_fairseq.detection.detector import Detector
from cpmi_fairseq.detection.english_only import obstacle
from cpmi_fairseq.detection.verdict import UNCHECKED, SentenceVerdict
from cpmi_fairseq.text.cohesion import breaks_off, is_finished, leans_back, repeats
from cpmi_fairseq.text.segments import Segment
from cpmi_fairseq.verifying.drafts import Correction, Draft
from cpmi_fairseq.verifying.editing import DROPPED, KEPT, QUOTED, EditedSummary, Outcome
from cpmi_fairseq.verifying.mending import Mender
from cpmi_fairseq.verifying.quoting import Quote, best_quote

# Beside other sentences, a quote must hold this share of the words that it replaces.
_LEAST_MATCH = 0.5
# The first sentence carries the main point, so a looser quote is better than none.
_LEAST_MATCH_AT_FIRST = 0.3
_BROKEN = "it breaks off"
_ORPHANED = "it leans on a sentence that was replaced"


class DraftCheck:
    """One draft's way through the verifier. `run` yields its requests, if it `can_write`."""

    def __init__(
        self, draft: Draft, detector: Detector, max_risk: float, tries: int, can_write: bool
    ) -> None:
        self._draft, self._detector, self._max_risk = draft, detector, max_risk
        self._tries, self._can_write = tries, can_write
        found = claims_of(detector.source(draft.document), draft.summary)
        self._sentences = [sentence for sentence, _ in found]
        self._edited = EditedSummary(draft.summary, keeps_tail=not draft.is_ours)

    def run(self) -> Generator[Correction, list[str], EditedSummary]:
        for number, sentence in enumerate(self._sentences):
            self._edited.settle((yield from self._settle(number, sentence)))
        if self._draft.is_ours and self._draft.document.text.strip():
            self._finish()
        return self._edited

    def _finish(self) -> None:
        """Drop a last sentence that announces what is now gone, and leave no summary empty."""
        outcomes = list(self._edited.outcomes)
        for place in reversed(range(len(outcomes))):
            verdict = outcomes[place].verdict
            if verdict and verdict.verdict == UNCHECKED:
                break
            if verdict and (outcomes[place].action == QUOTED or not breaks_off(verdict.text)):
                break
            if verdict:
                outcomes[place] = Outcome(outcomes[place].original, DROPPED, None, _BROKEN)
        self._edited = EditedSummary(self._draft.summary, keeps_tail=False)
        if not any(outcome.verdict for outcome in outcomes):
            whole = Segment(self._draft.summary, 0, len(self._draft.summary))
            last = len(self._sentences)
            outcomes = [self._quote_or_drop(last, whole, "it makes no whole claim", None)]
        for outcome in outcomes:
            self._edited.settle(outcome)

    def _settle(self, number: int, sentence: Segment) -> Generator[Correction, list[str], Outcome]:
        document, kept = self._draft.document, self._edited.kept
        if self._has_lost_its_lead_in(sentence):
            return Outcome(sentence, DROPPED, None, "its lead-in is gone")
        kind = sentence.block and sentence.block.kind
        is_last = number == len(self._sentences) - 1
        minds_form = self._draft.is_ours and not self._is_foreign(sentence)
        if minds_form and repeats(sentence.text, kept):
            return Outcome(sentence, DROPPED, None, "it repeats an earlier sentence")
        is_at_the_limit = self._draft.record.unfinished and sentence.end == len(self._draft.summary)
        is_broken = breaks_off(sentence.text) or (
            is_at_the_limit and not is_finished(sentence.text)
        )
        if minds_form and is_last and is_broken:
            reason = "the length limit cut it" if is_at_the_limit else _BROKEN
            if kept:
                return Outcome(sentence, DROPPED, None, reason)
            return self._quote_or_drop(number, sentence, reason, None)
        if minds_form and self._has_lost_its_subject(sentence):
            objection, reason = None, _ORPHANED
        else:
            objection = self._in_place(sentence, sentence.text, self._max_risk)
            # A table cannot lose its header, so one that fails stays, marked as unsupported.
            # So does a sentence that could not be judged.
            if objection.supported or kind == "header" or objection.verdict == UNCHECKED:
                return Outcome(sentence, KEPT, objection)
            reason = objection.reason or ""
        if kind == "row":  # Prose cannot take the place of a table's row.
            return Outcome(sentence, DROPPED, None, reason, objection)
        others = self._others(number)
        check = partial(self._in_place, sentence)
        mender = Mender(check, self._max_risk, document, others, self._tries)
        request = Correction(self._draft, sentence.text, self._edited.before(sentence))
        if mended := (yield from mender.mend(objection, request if self._can_write else None)):
            return Outcome(sentence, *mended, reason, objection)
        return self._quote_or_drop(number, sentence, reason, objection)

    def _quote_or_drop(
        self, number: int, sentence: Segment, reason: str, objection: SentenceVerdict | None
    ) -> Outcome:
        kept, later = self._edited.kept, self._sentences[number + 1 :]
        source = self._detector.source(self._draft.document)
        is_only_chance = not kept and not later
        others = [] if is_only_chance else self._others(number)
        room = self._draft.most_words - sum(len(each.split()) for each in others)
        quote = best_quote(source, sentence.text, kept, others, room)
        if quote is None or not (is_only_chance or self._is_worth_it(quote, room, later)):
            return Outcome(sentence, DROPPED, None, reason, objection)
        verdict = self._in_place(sentence, quote.text, self._max_risk)
        if not (verdict.supported or is_only_chance):
            return Outcome(sentence, DROPPED, None, reason, objection)
        return Outcome(sentence, QUOTED, verdict, reason, objection)

    def _in_place(self, sentence: Segment, text: str, limit: float) -> SentenceVerdict:
        """The verdict on `text` where `sentence` stands, with offsets from the start of `text`."""
        before = self._edited.before(sentence)
        summary, start = before + text + self._draft.summary[sentence.end :], len(before)
        document, end = self._draft.document, start + len(text)
        found = self._detector.check_at(document, summary, start, end, limit)
        words = [replace(w, start=w.start - start, end=w.end - start) for w in found.unsupported]
        own = [word for word in words if word.start >= 0 and word.end <= len(text)]
        return replace(found, text=text, start=0, end=len(text), unsupported=own)

    def _is_worth_it(self, quote: Quote, room: int, later: Sequence[Segment]) -> bool:
        # One turn of a dialogue reads badly among sentences that report it.
        if self._detector.source(self._draft.document).is_conversation:
            return False
        is_needed = not self._edited.kept or bool(later and leans_back(later[0].text))
        least = _LEAST_MATCH_AT_FIRST if is_needed else _LEAST_MATCH
        return quote.stands_alone and quote.match >= least and len(quote.text.split()) <= room

    def _is_foreign(self, sentence: Segment) -> bool:
        """The tests of a sentence's form know only English, too."""
        source = self._detector.source(self._draft.document)
        return self._detector.english_only and bool(obstacle(source, sentence.text))

    def _has_lost_its_subject(self, sentence: Segment) -> bool:
        outcomes = self._edited.outcomes
        was_replaced = bool(outcomes) and outcomes[-1].action in (QUOTED, DROPPED)
        is_gone = was_replaced and (outcomes[-1].objection or outcomes[-1].reason == _ORPHANED)
        return bool(is_gone) and leans_back(sentence.text)

    def _has_lost_its_lead_in(self, sentence: Segment) -> bool:
        """Without "Avoid these:", the items of its list would read as advice."""
        block = sentence.block
        leads = {each.end for each in block.parents} if block and block.kind == "item" else ()
        return any(
            each.original.end in leads and each.action in (QUOTED, DROPPED)
            for each in self._edited.outcomes
            if each.original.text.rstrip("*_").endswith(":")
        )

    def _others(self, number: int) -> list[str]:
        return [*self._edited.kept, *(each.text for each in self._sentences[number + 1 :])]
