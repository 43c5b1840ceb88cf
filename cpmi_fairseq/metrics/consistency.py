"""Sentence-level consistency with the source, as a classifier judges it: the paper's FactCC."""

from collections.abc import Sequence

from cpmi_fairseq.core.records import Record
from cpmi_fairseq.metrics.cache import local_files_mark
from cpmi_fairseq.metrics.metric import Measure, Metric, MetricOptions, Tallies, Tally


class Consistency(Metric):
    name = "consistency"
    needs = ("document",)
    costly = True
    measures = (
        Measure("consistency", "Consistent summaries"),
        Measure("consistent_sentences", "Consistent sentences"),
        Measure("consistency_probability", "Consistency probability"),
    )

    def __init__(self, options: MetricOptions) -> None:
        from cpmi_fairseq.metrics.checkers.factcc import CutJudge
        from cpmi_fairseq.metrics.checkers.judge import DEFAULT_JUDGE, THRESHOLD, Judge

        name = options.judge or DEFAULT_JUDGE
        self._judge: Judge | CutJudge
        if options.judge_cut:
            self._judge = CutJudge(name, options.precision, options.device)
        else:
            self._judge = Judge.load(
                name,
                precision=options.precision,
                device=options.device,
                label=options.judge_label,
                summary_first=options.judge_summary_first,
            )
        self._threshold = THRESHOLD
        self.signature = self._judge.signature + local_files_mark(options.judge)

    def score(self, records: Sequence[Record]) -> list[Tallies]:
        return [self._score_one(record.document or "", record.summary) for record in records]

    def _score_one(self, document: str, summary: str) -> Tallies:
        probabilities = self._judge.consistency(document, summary)
        accepted = [probability >= self._threshold for probability in probabilities]
        return {
            "consistency": Tally(float(bool(accepted) and all(accepted))),
            "consistent_sentences": Tally(sum(accepted), len(accepted)),
            "consistency_probability": Tally(sum(probabilities), len(probabilities)),
        }
