"""How often the entropy gate was open."""

from collections.abc import Sequence

from cpmi_fairseq.core.records import Record
from cpmi_fairseq.metrics.metric import Measure, Metric, Tallies, Tally


class Gated(Metric):
    name = "gated"
    needs = ("gated",)
    measures = (Measure("gated", "Gated steps"),)
    signature = "steps:pooled|end-token:counted"

    def score(self, records: Sequence[Record]) -> list[Tallies]:
        gates = (record.written("gated") for record in records)
        return [{"gated": Tally(sum(each), len(each))} for each in gates]
