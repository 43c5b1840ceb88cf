"""factscore, the share of words that the detector does not flag, and the summaries it rejects."""

from collections.abc import Sequence

from cpmi_fairseq.core.records import Record
from cpmi_fairseq.metrics.cache import local_files_mark
from cpmi_fairseq.metrics.metric import Measure, Metric, MetricOptions, Tallies, Tally


class Factscore(Metric):
    name = "factscore"
    needs = ("document",)
    costly = True
    measures = (
        Measure("factscore", "factscore"),
        Measure("unsupported", "Unsupported summaries", lower_is_better=True),
    )

    def __init__(self, options: MetricOptions) -> None:
        from cpmi_fairseq.metrics.checkers.loading import load_checker

        self._detector = load_checker(options.detector, options.precision, options.device)
        self.signature = self._detector.signature + local_files_mark(options.detector)

    def score(self, records: Sequence[Record]) -> list[Tallies]:
        documents = map(Record.as_document, records)
        return [
            {
                "factscore": Tally(len(found.flagged) - sum(found.flagged), len(found.flagged)),
                "unsupported": Tally(float(not found.supported)),
            }
            for found in self._detector.detect(documents)
        ]
