"""How much of a summary is copied. Copying raises every faithfulness metric, so watch it."""

import re
from collections.abc import Sequence

from cpmi_fairseq.core.records import Record
from cpmi_fairseq.metrics.metric import Measure, Metric, Tallies, Tally


class Copying(Metric):
    name = "copying"
    needs = ("document",)
    measures = (Measure("copied_trigrams", "Copied trigrams"),)
    signature = "trigrams:pooled|words:alphanumeric|case:folded"

    def score(self, records: Sequence[Record]) -> list[Tallies]:
        return [{"copied_trigrams": _copied(r.document or "", r.summary)} for r in records]


def _copied(document: str, summary: str) -> Tally:
    in_document, trigrams = set(_trigrams(document)), _trigrams(summary)
    return Tally(sum(trigram in in_document for trigram in trigrams), len(trigrams))


def _trigrams(text: str) -> list[tuple[str, str, str]]:
    words = re.findall(r"\w+", text.casefold())
    return list(zip(words, words[1:], words[2:], strict=False))
