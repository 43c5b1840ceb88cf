"""Running one trial. Its summaries are kept in a result file, which is all that resuming needs."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.core.settings import Settings
from cpmi_fairseq.files.journal import Journal, append
from cpmi_fairseq.files.record_kinds import RESULTS
from cpmi_fairseq.metrics.cache import TallyCache
from cpmi_fairseq.metrics.metric import Measure, Metric
from cpmi_fairseq.metrics.scoring import score_records
from cpmi_fairseq.tuning.identity import trial_digest
from cpmi_fairseq.tuning.initial_tokens import InitialTokens
from cpmi_fairseq.tuning.trial import INITIAL_SCORE, Trial
from cpmi_fairseq.tuning.tunable import Tunable


@dataclasses.dataclass
class TrialRunner:
    summarizer: Tunable
    documents: Sequence[Document]
    folder: Path
    measures: dict[Measure, Metric]
    cache: TallyCache | None
    initial_tokens: InitialTokens | None = None
    batch_size: int | None = None

    def __call__(self, settings: Settings) -> Trial:
        records = self.summaries(settings)
        tallies = {
            measure: [row[measure.key] for row in score_records(metric, records, self.cache)]
            for measure, metric in self.measures.items()
        }
        if self.initial_tokens:
            tallies[INITIAL_SCORE] = self.initial_tokens.tallies(settings)
        return Trial(settings, self._path(settings), tallies)

    def summaries(self, settings: Settings) -> list[Record]:
        journal = Journal(self._path(settings), RESULTS)
        with journal.locked(), journal.appending(alone=True) as file:
            todo = dict(journal.unfinished(self.documents, self.summarizer.describe(settings)))
            fresh = self.summarizer.stream(
                todo.values(), batch_size=self.batch_size, **settings.to_json()
            )
            progress = tqdm(fresh, total=len(todo), unit="doc", leave=False, disable=None)
            for index, record in zip(todo, progress, strict=True):
                append(file, record, index)
        return list(journal.records())

    def _path(self, settings: Settings) -> Path:
        """A trial's result file. Its name holds a digest, so that runs can share a folder."""
        identity = trial_digest(self.summarizer.describe(settings), self.documents)
        rule = f"lambda{settings.lambda_:g}-tau{settings.tau:g}"
        label = rule if settings.uses_prior else "beam"
        return self.folder / "results" / f"{label}-{identity}.jsonl"
