"""An evaluation as the paper's Table 1, or as JSON."""

import dataclasses
import json
import math
from typing import Any

from cpmi_fairseq.analysis.evaluation import Evaluation, Finding
from cpmi_fairseq.analysis.table import Cell, Number, Table, json_number
from cpmi_fairseq.core.formats import Format
from cpmi_fairseq.metrics.statistics import Comparison, Estimate

EVALUATION_FORMAT = Format("cpmi-evaluation", 1)


def render_evaluation(evaluation: Evaluation, style: str) -> str:
    if style == "json":
        return json.dumps(_to_json(evaluation), indent=2, ensure_ascii=False) + "\n"
    return metrics_table(evaluation).render(style)


def metrics_table(evaluation: Evaluation) -> Table:
    baseline, *others = (system.name for system in evaluation.systems)
    count = len(evaluation.systems[0].records)
    notes = list(dict.fromkeys(f"{row.metric}: {row.signature}" for row in evaluation.findings))
    if others:
        notes.insert(
            0,
            f"Δ is the difference from {baseline}; its interval and two-sided p come from a paired "
            f"bootstrap ({evaluation.resamples:,} resamples, seed {evaluation.seed}).",
        )
    return Table(
        f"Mean ± standard error on {count:,} document{'' if count == 1 else 's'}",
        ["Metric", baseline, *(cell for name in others for cell in (name, "Δ [95% CI]", "p"))],
        [_row(finding) for finding in evaluation.findings],
        notes,
    )


def _row(finding: Finding) -> list[Cell]:
    digits = finding.measure.digits
    cells: list[Cell] = [finding.measure.label]
    for name, found in finding.estimates.items():
        cells.append(Number(found.mean, found.error, digits))
        if comparison := finding.comparisons.get(name):
            p_value = comparison.p_value
            cells += [
                spelt_difference(comparison, digits),
                "<0.001" if p_value < 0.001 else p_value,
            ]
    return cells


def spelt_difference(comparison: Comparison, digits: int) -> str:
    difference, low, high = (
        Number(value, digits=digits, signed=True)
        for value in (comparison.difference, comparison.low, comparison.high)
    )
    return str(difference) if math.isnan(comparison.low) else f"{difference} [{low}, {high}]"


def _to_json(evaluation: Evaluation) -> dict[str, Any]:
    return EVALUATION_FORMAT.stamp(
        {
            "documents": len(evaluation.systems[0].records),
            "systems": [
                {
                    "name": system.name,
                    "file": str(system.path),
                    "settings": system.records[0].settings,
                }
                for system in evaluation.systems
            ],
            "bootstrap": {"resamples": evaluation.resamples, "seed": evaluation.seed},
            "metrics": {
                finding.measure.key: {
                    "label": finding.measure.label,
                    "signature": finding.signature,
                    "systems": {
                        name: _numbers(found) | _numbers(finding.comparisons.get(name))
                        for name, found in finding.estimates.items()
                    },
                }
                for finding in evaluation.findings
            },
        }
    )


def _numbers(figures: Estimate | Comparison | None) -> dict[str, float | None]:
    fields = dataclasses.asdict(figures) if figures else {}
    return {name: json_number(value) for name, value in fields.items()}
