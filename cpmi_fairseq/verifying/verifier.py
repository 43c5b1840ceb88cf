"""The one verifier, behind both `summarize` and `repair`."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from cpmi_fairseq.core.records import Record
from cpmi_fairseq.detection.detector import Detector
from cpmi_fairseq.detection.verdict import SentenceVerdict
from cpmi_fairseq.verifying.checking import DraftCheck
from cpmi_fairseq.verifying.drafts import Corrector, Draft
from cpmi_fairseq.verifying.editing import KEPT, QUOTED, EditedSummary, Outcome

# A summary that lost more than this share of its claims is marked for review.
MOST_LOST = 0.2


@dataclass(frozen=True)
class Verifier:
    """Keeps each sentence whose risk is below `max_risk`, and mends, quotes or drops the others.

    Mending one sentence may take `tries` checks. With `correct`, it may also be written again.
    """

    detector: Detector
    max_risk: float
    tries: int
    correct: Corrector | None = None
    review_above: float = math.inf

    def verify(self, drafts: Sequence[Draft]) -> list[Record]:
        """The drafts go through side by side, so that the writer's corrections run as batches."""
        sound = [draft for draft in drafts if not draft.record.error]
        records = iter(self._verified(sound))
        return [draft.record if draft.record.error else next(records) for draft in drafts]

    def _verified(self, drafts: Sequence[Draft]) -> list[Record]:
        options = self.detector, self.max_risk, self.tries, self.correct is not None
        checks = [DraftCheck(draft, *options).run() for draft in drafts]
        done: dict[int, tuple[EditedSummary, list[SentenceVerdict]]] = {}
        answers: dict[int, list[str] | None] = dict.fromkeys(range(len(checks)))
        while answers:
            asked = {}
            for place, answer in answers.items():
                try:
                    asked[place] = checks[place].send(answer)  # type: ignore[arg-type]
                except StopIteration as end:
                    done[place] = end.value
            written = self.correct([*asked.values()]) if self.correct and asked else []
            answers = dict(zip(asked, written, strict=True))
        return [self._record(draft, *done[place]) for place, draft in enumerate(drafts)]

    def _record(
        self, draft: Draft, edited: EditedSummary, verdicts: list[SentenceVerdict]
    ) -> Record:
        outcomes, sentences = edited.outcomes, []
        for outcome, verdict in edited.paired(verdicts):
            action = outcome.action if outcome else KEPT
            sentences.append(verdict.to_json() | {"quoted": action == QUOTED, "action": action})
        record = dataclasses.replace(
            draft.record.as_draft_of(edited.text),
            original=edited.draft,
            sentences=sentences,
            changes=[_change(each) for each in outcomes if each.action != KEPT],
            supported=bool(verdicts) and all(each.supported for each in verdicts),
            unfinished=False,
        )
        if draft.is_ours and not draft.document.text.strip():
            return record
        risk = max((each.risk for each in verdicts), default=1.0)
        record = record.with_risk(
            risk, self.detector.signature_at(self.max_risk), self.review_above
        )
        lost = sum(each.is_lost for each in outcomes) / max(len(outcomes), 1)
        review = bool(record.review) or lost > MOST_LOST
        return dataclasses.replace(record, lost=round(lost, 4), review=review)


def _change(outcome: Outcome) -> dict[str, Any]:
    original, objection = outcome.original, outcome.verdict
    return {
        "action": outcome.action,
        "text": original.text,
        "start": original.start,
        "end": original.end,
        "replacement": outcome.text,
        "reason": outcome.reason,
        "risk": objection.risk if objection else None,
        "unsupported": [word.text for word in objection.unsupported] if objection else [],
    }
