import pytest

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.metrics.cache import TallyCache
from cpmi_fairseq.metrics.metric import Measure, Metric, Tally
from cpmi_fairseq.metrics.scoring import score_records


class Letters(Metric):
    name = "letters"
    needs = ("document",)
    costly = True
    measures = (Measure("letters", "Letters"),)

    def __init__(self, signature="1", killed_after=None):
        self.signature, self.killed_after, self.seen = signature, killed_after, []

    def score(self, records):
        if self.killed_after is not None and len(self.seen) >= self.killed_after:
            raise KeyboardInterrupt
        self.seen += records
        return [{"letters": Tally(len(r.summary) / 7, len(r.document))} for r in records]


RECORDS = [Record(str(size), "s" * size, document="document") for size in range(50)]


def test_equal_inputs_are_scored_once():
    metric = Letters()
    records = [
        Record("a", "one", document="x"),
        Record("b", "one", document="x", reference="not read"),
        Record("a", "one", document="xy"),
    ]
    assert [row["letters"].out_of for row in score_records(metric, records)] == [1, 1, 2]
    assert len(metric.seen) == 2


def test_a_killed_run_resumes(tmp_path):
    killed, resumed = Letters(killed_after=20), Letters()
    with pytest.raises(KeyboardInterrupt):
        score_records(killed, RECORDS, TallyCache(tmp_path))

    assert score_records(resumed, RECORDS, TallyCache(tmp_path)) == Letters().score(RECORDS)
    assert killed.seen
    assert killed.seen + resumed.seen == RECORDS


def test_another_signature_shares_nothing(tmp_path):
    score_records(Letters("fp32"), RECORDS, TallyCache(tmp_path))
    other = Letters("int8")
    score_records(other, RECORDS, TallyCache(tmp_path))
    assert other.seen == RECORDS


def test_a_damaged_cache_is_named(tmp_path):
    cache = TallyCache(tmp_path)
    cache.path.write_text("not a database" * 100)
    with pytest.raises(CpmiError, match=r"\.sqlite: .*delete the file"):
        score_records(Letters(), RECORDS, cache)
