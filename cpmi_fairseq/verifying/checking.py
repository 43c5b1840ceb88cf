"""Going through a summary: each sentence is kept, mended, replaced by a quote, or dropped."""

from collections.abc import Generator
from dataclasses import replace
from functools import partial

from cpmi_fairseq.detection.claims import claims_of
from cpmi_fairseq.detection.detector import Detector, Finding
from cpmi_fairseq.detection.english_only import obstacle
from cpmi_fairseq.detection.ruling import on_blank
from cpmi_fairseq.detection.scorer import Score
from cpmi_fairseq.detection.verdict import UNCHECKED, SentenceVerdict
from cpmi_fairseq.text.cohesion import breaks_off, is_finished, leans_back, repeats
from cpmi_fairseq.text.segments import Segment
from cpmi_fairseq.verifying.correcting import with_subject
from cpmi_fairseq.verifying.dependence import has_lost_its_lead_in, lost_antecedent
from cpmi_fairseq.verifying.drafts import Correction, Draft
from cpmi_fairseq.verifying.editing import (
    CORRECTED,
    DROPPED,
    KEPT,
    QUOTED,
    EditedSummary,
    Outcome,
    merged,
    moved,
)
from cpmi_fairseq.verifying.mending import SHARE_OF_NEW_WORDS, Mender
from cpmi_fairseq.verifying.quoting import Slot, best_quote

# A sentence is compared with this many on each side, which keeps the time linear.
_NEIGHBOURS = 20
_BROKEN = "it breaks off"
_ORPHANED = "it leans on a sentence that was replaced"


class DraftCheck:
    """One draft's way through the verifier. `run` yields its requests, if it `can_write`."""

    def __init__(
        self, draft: Draft, detector: Detector, max_risk: float, tries: int, can_write: bool
    ) -> None:
        self._draft, self._detector, self._max_risk = draft, detector, max_risk
        self._tries, self._can_write = tries, can_write
        self._source = detector.source(draft.document)
        self._sentences = [sentence for sentence, _ in claims_of(self._source, draft.summary)]
        # The verdicts that sentences failed in the finished summary, by their starts in the draft.
        self._condemned: dict[int, SentenceVerdict] = {}

    def run(self) -> Generator[Correction, list[str], tuple[EditedSummary, list[SentenceVerdict]]]:
        """Returns the edited summary, and the verdicts that `cpmi detect` would give it."""
        while True:
            self._edited = EditedSummary(self._draft.summary, keeps_tail=not self._draft.is_ours)
            for number, sentence in enumerate(self._sentences):
                self._edited.settle((yield from self._settle(number, sentence)))
            if self._draft.is_ours and self._draft.document.text.strip():
                self._finish()
            verdicts = self._edited.verdicts_if_untouched() or [
                each.verdict
                for each in self._detector.findings(
                    self._draft.document, self._edited.text, None, self._max_risk
                )
            ]
            failed = {
                outcome.original.start: verdict
                for outcome, verdict in self._edited.paired(verdicts)
                if outcome and not (verdict.supported or outcome.may_fail)
            }
            if failed.keys() <= self._condemned.keys():
                return self._edited, verdicts
            self._condemned |= failed

    def _finish(self) -> None:
        """Drop a last sentence that announces what is now gone, and leave no summary empty."""
        outcomes = list(self._edited.outcomes)
        for place in reversed(range(len(outcomes))):
            outcome = outcomes[place]
            if outcome.text and (outcome.may_fail or not breaks_off(outcome.text)):
                break
            if outcome.text:
                outcomes[place] = Outcome(outcome.original, DROPPED, "", _BROKEN, is_lost=False)
        self._edited = EditedSummary(self._draft.summary, keeps_tail=False)
        if not any(outcome.text for outcome in outcomes):
            whole = Segment(self._draft.summary, 0, len(self._draft.summary))
            last = self._quote_or_drop(len(self._sentences), whole, "it makes no whole claim", None)
            outcomes = [last] if last.text or not outcomes else outcomes
        for outcome in outcomes:
            self._edited.settle(outcome)

    def _settle(self, number: int, sentence: Segment) -> Generator[Correction, list[str], Outcome]:
        if has_lost_its_lead_in(sentence, self._edited):
            return Outcome(sentence, DROPPED, "", "its lead-in is gone", is_lost=True)
        if condemned := self._condemned.get(sentence.start):
            return Outcome(sentence, DROPPED, "", condemned.reason or "", condemned, is_lost=True)
        # The tests of a sentence's form know only English.
        is_english = not (self._detector.english_only and obstacle(self._source, sentence.text))
        if is_english and self._draft.is_ours and (outcome := self._by_form(number, sentence)):
            return outcome
        check, kind = partial(self._in_place, sentence), sentence.block and sentence.block.kind
        if is_english and (antecedent := lost_antecedent(sentence, self._edited)):
            reason, named = _ORPHANED, with_subject(sentence.text, antecedent)
            failed = check(named) if named else None
            if named and failed and failed.verdict.supported:
                return Outcome(sentence, CORRECTED, named, reason)
        else:
            failed = check(sentence.text)
            verdict, reason = failed.verdict, failed.verdict.reason or ""
            # A sentence that could not be judged stays, and the summary is then not supported.
            if verdict.supported or verdict.verdict == UNCHECKED:
                may_fail = not verdict.supported
                return Outcome(sentence, KEPT, sentence.text, verdict=verdict, may_fail=may_fail)
        objection = failed and failed.verdict
        is_prose = kind not in ("header", "row", "heading")
        text = objection.text if objection else sentence.text
        request = Correction(self._draft, text, self._edited.before(sentence))
        others = self._others(number)
        mender = Mender(check, self._max_risk, self._draft.document, others, self._tries)
        if mend := (
            yield from mender.mend(failed, request if self._can_write and is_prose else None)
        ):
            return Outcome(sentence, mend.action, mend.text, reason, objection)
        if kind == "header":  # A table cannot do without it.
            return Outcome(sentence, KEPT, sentence.text, verdict=objection, may_fail=True)
        if not is_prose:
            return Outcome(sentence, DROPPED, "", reason, objection, is_lost=True)
        return self._quote_or_drop(number, sentence, reason, objection)

    def _by_form(self, number: int, sentence: Segment) -> Outcome | None:
        """The outcome of a sentence of our own that repeats another, or breaks off."""
        earlier = self._edited.last_kept(_NEIGHBOURS)
        if repeats(sentence.text, earlier):
            return Outcome(sentence, DROPPED, "", "it repeats an earlier sentence")
        is_at_the_limit = self._draft.record.unfinished and sentence.end == len(self._draft.summary)
        is_cut = is_at_the_limit and not is_finished(sentence.text)
        if number < len(self._sentences) - 1 or not (is_cut or breaks_off(sentence.text)):
            return None
        reason = "the length limit cut it" if is_at_the_limit else _BROKEN
        if earlier:
            return Outcome(sentence, DROPPED, "", reason)
        return self._quote_or_drop(number, sentence, reason, None)

    def _quote_or_drop(
        self, number: int, sentence: Segment, reason: str, objection: SentenceVerdict | None
    ) -> Outcome:
        earlier, later = self._edited.last_kept(_NEIGHBOURS), self._sentences[number + 1 :][:1]
        others = self._others(number)
        slot = Slot(
            sentence.text.removeprefix(self._edited.marks(sentence).label),
            self._edited.lead_of(sentence),
            earlier,
            others,
            room=self._draft.most_words - sum(len(each.split()) for each in others),
            objection=objection,
            is_needed=not earlier or bool(later and leans_back(later[0].text)),
        )
        dropped = Outcome(sentence, DROPPED, "", reason, objection, is_lost=True)
        quote, is_only_chance = best_quote(self._source, slot), not others
        if quote is None or not (quote.is_apt or is_only_chance):
            return dropped
        text = self._edited.marks(sentence).around(quote.text)
        verdict = self._in_place(sentence, text).verdict
        # Under a label such as "Decisions", the source's own words can still mislead.
        share = SHARE_OF_NEW_WORDS if slot.lead else 1
        if verdict.supported and verdict.risk <= share * self._max_risk:
            return Outcome(sentence, QUOTED, text, reason, objection, is_lost=not quote.is_apt)
        if is_only_chance and self._draft.is_ours:
            return Outcome(sentence, QUOTED, text, reason, objection, is_lost=True, may_fail=True)
        return dropped

    def _in_place(self, sentence: Segment, text: str) -> Finding:
        """What is found of `text` in the place of `sentence`, with offsets from its start."""
        summary, start = self._edited.around(sentence, text)
        place = range(start, start + len(text))
        found = self._detector.findings(self._draft.document, summary, place, self._max_risk)
        if not found:
            return Finding(replace(on_blank(text), reason="It makes no claim."), Score(1.0, []))
        verdict = moved(merged([each.verdict for each in found], summary), -start)
        own = [word for word in verdict.unsupported if word.start >= 0 and word.end <= len(text)]
        # Marks that a dropped sentence left may stand before it.
        risks = list(found[0].score.words)[-len(text.split()) :] if len(found) == 1 else []
        is_alone = len(found) == 1 and len(found[0].score.words) == len(text.split())
        score = found[0].score if is_alone else Score(verdict.risk, risks)
        return Finding(replace(verdict, text=text, start=0, end=len(text), unsupported=own), score)

    def _others(self, number: int) -> list[str]:
        later = self._sentences[number + 1 : number + 1 + _NEIGHBOURS]
        return [*self._edited.last_kept(_NEIGHBOURS), *(each.text for each in later)]
