"""The share of summaries with a name or number that the source lacks."""

from collections.abc import Sequence

from cpmi_fairseq.core.records import Record
from cpmi_fairseq.metrics.metric import Measure, Metric, Tallies, Tally


class NewNames(Metric):
    name = "names"
    needs = ("document",)
    measures = (Measure("new_names", "New name or number", lower_is_better=True),)
    signature = "summaries-with-any|look-up:source"

    def score(self, records: Sequence[Record]) -> list[Tallies]:
        from cpmi_fairseq.text.names import unsupported_names

        found = (unsupported_names(record.document or "", record.summary) for record in records)
        return [{"new_names": Tally(float(bool(names)))} for names in found]
