"""Running a metric over records, with each distinct input scored once."""

from collections.abc import Sequence

from tqdm import tqdm

from cpmi_fairseq.core.records import Record
from cpmi_fairseq.metrics.cache import TallyCache, digest
from cpmi_fairseq.metrics.metric import Metric, Tallies

# The most work that a kill can lose.
_SUMMARIES_PER_SAVE = 16


def score_records(
    metric: Metric, records: Sequence[Record], cache: TallyCache | None = None
) -> list[Tallies]:
    cache = cache if metric.costly else None
    keys = [_key(metric, record) for record in records]
    record_of = dict(zip(keys, records, strict=True))
    known = cache.read(list(record_of)) if cache else {}
    # An entry from before a measure existed lacks it.
    wanted = {measure.key for measure in metric.measures}
    missing = [key for key in record_of if not wanted.issubset(known.get(key, ()))]
    quiet = not (metric.costly and missing)
    with tqdm(
        desc=metric.name, total=len(missing), unit="summary", leave=False, disable=quiet or None
    ) as progress:
        for start in range(0, len(missing), _SUMMARIES_PER_SAVE):
            chunk = missing[start : start + _SUMMARIES_PER_SAVE]
            fresh = dict(zip(chunk, metric.score([record_of[key] for key in chunk]), strict=True))
            if cache:
                cache.write(fresh)
            known.update(fresh)
            progress.update(len(chunk))
    return [known[key] for key in keys]


def _key(metric: Metric, record: Record) -> str:
    inputs = [record.value_of(field) for field in ("summary", *metric.needs)]
    if "document" in metric.needs and len(record.files or ()) > 1:
        inputs.append(record.files)
    if "reference" in metric.needs:
        inputs += record.other_references or []
    return digest(metric.name, metric.signature, inputs)
