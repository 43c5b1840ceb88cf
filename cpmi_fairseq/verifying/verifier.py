"""The one verifier, behind both `verified` and `repair`."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass

from cpmi_fairseq.core.records import Record
from cpmi_fairseq.detection.detector import Detector
from cpmi_fairseq.verifying.checking import DraftCheck
from cpmi_fairseq.verifying.drafts import Corrector, Draft
from cpmi_fairseq.verifying.editing import EditedSummary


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
        options = self.detector, self.max_risk, self.tries, self.correct is not None
        checks = [DraftCheck(draft, *options).run() for draft in drafts]
        done: dict[int, EditedSummary] = {}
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
        return [self._record(draft, done[place]) for place, draft in enumerate(drafts)]

    def _record(self, draft: Draft, edited: EditedSummary) -> Record:
        record = draft.record.as_draft_of(edited.text)
        record = dataclasses.replace(record, **edited.fields(), unfinished=False)
        if draft.is_ours and not draft.document.text.strip():
            return record
        risk = max((sentence["risk"] for sentence in record.sentences or ()), default=1.0)
        return record.with_risk(risk, self.detector.signature_at(self.max_risk), self.review_above)
