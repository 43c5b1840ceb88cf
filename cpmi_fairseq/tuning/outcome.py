"""What a search leaves behind: the table of trials and the settings file."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cpmi_fairseq.analysis.metrics_table import spelt_difference
from cpmi_fairseq.analysis.table import Cell, Number, Table, json_number
from cpmi_fairseq.core.presets import SETTINGS_FORMAT
from cpmi_fairseq.files.outputs import OutputFile
from cpmi_fairseq.metrics.metric import Measure
from cpmi_fairseq.metrics.rouge import ROUGE_L
from cpmi_fairseq.metrics.statistics import Comparison, estimate, paired_bootstrap
from cpmi_fairseq.tuning.goals import Paper
from cpmi_fairseq.tuning.space import Space
from cpmi_fairseq.tuning.trial import Trial
from cpmi_fairseq.tuning.tuner import Tuning

_SYMBOLS = {"lambda": "λ", "tau": "τ"}


def spelt(trial: Trial, space: Space) -> str:
    shown = _shown_settings(trial, space)
    return ", ".join(f"{name} = {value}" for name, value in shown.items())


def trials_table(tuning: Tuning) -> Table:
    measures = list(tuning.baseline.tallies)
    # Under the other objective, merit is one of the measures.
    merit_column = ["Objective"] if isinstance(tuning.objective, Paper) else []
    rows: list[list[Cell]] = []
    for number, trial in enumerate(tuning.trials):
        rows.append(
            [
                f"{number or 'beam search'}{' (best)' if trial is tuning.best else ''}",
                *_shown_settings(trial, tuning.space).values(),
                *(_cell(trial, measure) for measure in measures),
                *(Number(tuning.merit(trial), digits=4) for _ in merit_column),
            ]
        )
    return Table(
        f"Trials on {len(tuning.baseline.tallies[ROUGE_L]):,} documents, mean ± standard error",
        [
            "Trial",
            *_shown_settings(tuning.baseline, tuning.space),
            *(measure.label for measure in measures),
            *merit_column,
        ],
        rows,
        [f"Objective: {tuning.objective.description}.", *_verdict(tuning)],
    )


def write_settings(output: OutputFile, tuning: Tuning, provenance: Mapping[str, Any]) -> None:
    notes = {
        **provenance,
        "objective": tuning.objective.description,
        "space": {name: str(dimension) for name, dimension in tuning.space.items()},
        "trials": len(tuning.trials) - 1,
        "seed": tuning.seed,
        "best": _figures(tuning.best, output.path.parent),
        "beam_search": _figures(tuning.baseline, output.path.parent),
    }
    with output.replacing() as scratch:
        SETTINGS_FORMAT.write(scratch, {**tuning.best.settings.to_json(), "notes": notes})


def _shown_settings(trial: Trial, space: Space) -> dict[str, str]:
    values = trial.settings.to_json()
    return {_SYMBOLS.get(name, name): str(values[name]) for name in (*_SYMBOLS, *space)}


def _cell(trial: Trial, measure: Measure) -> Number:
    found = estimate(trial.tallies[measure])
    return Number(found.mean, found.error, measure.digits)


def _figures(trial: Trial, folder: Path) -> dict[str, Any]:
    figures: dict[str, Any] = {"results": trial.results.relative_to(folder).as_posix()}
    for measure, tallies in trial.tallies.items():
        found = dataclasses.asdict(estimate(tallies))
        figures[measure.key] = {name: json_number(value) for name, value in found.items()}
    return figures


def _verdict(tuning: Tuning) -> list[str]:
    if tuning.best is tuning.baseline:
        return ["No setting beat plain beam search, so the settings file has λ = 0."]
    changes = (
        f"{measure.label} {spelt_difference(_change(tuning, measure), measure.digits)}"
        for measure in (ROUGE_L, tuning.objective.measure)
    )
    return [
        f"Best: {spelt(tuning.best, tuning.space)}.",
        f"Against beam search, with 95% intervals: {'; '.join(changes)}.",
        "The best of many trials looks better than it is: confirm it on other documents.",
    ]


def _change(tuning: Tuning, measure: Measure) -> Comparison:
    before, after = (trial.tallies[measure] for trial in (tuning.baseline, tuning.best))
    return paired_bootstrap(before, after, seed=tuning.seed)
