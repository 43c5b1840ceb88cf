"""Measuring systems, and comparing each with the first."""

import gc
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cpmi_fairseq.analysis.systems import System
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.metrics.cache import TallyCache
from cpmi_fairseq.metrics.metric import Measure, Metric, MetricOptions
from cpmi_fairseq.metrics.registry import METRICS
from cpmi_fairseq.metrics.scoring import score_records
from cpmi_fairseq.metrics.statistics import Comparison, Estimate, estimate, paired_bootstrap

_WHERE_TO_GET = {
    "document": "give --input",
    "reference": "give --input or --references",
    "gated": "only CPMI's own result files have it",
}


@dataclass(frozen=True)
class Finding:
    """One measure, by system name. The first system is the baseline, and has no comparison."""

    metric: str
    signature: str
    measure: Measure
    estimates: dict[str, Estimate]
    comparisons: dict[str, Comparison]


@dataclass(frozen=True)
class Evaluation:
    systems: Sequence[System]
    findings: list[Finding]
    resamples: int
    seed: int


def obstacle(metric: type[Metric], systems: Sequence[System]) -> str | None:
    """Why the records do not allow `metric`, if they do not."""
    for field in metric.needs:
        for system in systems:
            for record in system.records:
                if record.value_of(field) in (None, []):
                    return (
                        f'{system.path} has no "{field}" for id {record.id!r} '
                        f"({_WHERE_TO_GET[field]})"
                    )
    return None


def warnings(systems: Sequence[System]) -> Iterator[str]:
    for system in systems:
        for field in ("summary", "reference"):
            texts = ((record.id, getattr(record, field)) for record in system.records)
            empty = [id_ for id_, text in texts if text is not None and not text.strip()]
            if empty:
                yield (
                    f"{system.path}: {len(empty)} of {len(system.records)} records have an empty "
                    f"{field} (first: id {empty[0]!r}); their ROUGE and BERTScore are 0"
                )


def evaluate(
    systems: Sequence[System],
    metric_names: Sequence[str],
    options: MetricOptions,
    *,
    cache: TallyCache | None,
    resamples: int,
    seed: int,
) -> Evaluation:
    """Compute the metrics for `systems`, which must have come through `aligned`."""
    for name in metric_names:
        if reason := obstacle(METRICS[name], systems):
            raise CpmiError(f"cannot compute {name}: {reason}")
    findings: list[Finding] = []
    for name in metric_names:
        findings += _findings(METRICS[name](options), systems, cache, resamples, seed)
        if METRICS[name].costly:
            gc.collect()  # Frees its model before the next one loads.
    return Evaluation(systems, findings, resamples, seed)


def _findings(
    metric: Metric, systems: Sequence[System], cache: TallyCache | None, resamples: int, seed: int
) -> Iterator[Finding]:
    # Document by document, so that a model can reuse what it worked out about each.
    by_document = zip(*(system.records for system in systems), strict=True)
    scored = score_records(metric, [record for row in by_document for record in row], cache)
    for measure in metric.measures:
        tallies = {
            system.name: [row[measure.key] for row in scored[place :: len(systems)]]
            for place, system in enumerate(systems)
        }
        baseline, *others = tallies
        yield Finding(
            metric.name,
            metric.full_signature,
            measure,
            {name: estimate(values) for name, values in tallies.items()},
            {
                name: paired_bootstrap(
                    tallies[baseline], tallies[name], resamples=resamples, seed=seed
                )
                for name in others
            },
        )
