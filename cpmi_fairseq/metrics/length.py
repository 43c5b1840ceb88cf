"""Summary length, which CPMI's bonus can inflate."""

from collections.abc import Sequence

from cpmi_fairseq.core.records import Record
from cpmi_fairseq.metrics.metric import Measure, Metric, Tallies, Tally


class Length(Metric):
    name = "length"
    measures = (Measure("length", "Length in words", digits=1),)
    signature = "words:whitespace"

    def score(self, records: Sequence[Record]) -> list[Tallies]:
        return [{"length": Tally(len(record.summary.split()))} for record in records]
