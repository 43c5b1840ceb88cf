"""The paper's Tables 2, 3 and 4: scores, ranks and entropy by hallucination label."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cpmi_fairseq.analysis.labelled_tokens import LABEL_GROUPS, LabelledTokens
from cpmi_fairseq.analysis.systems import System
from cpmi_fairseq.analysis.table import Cell, Number, Table
from cpmi_fairseq.core.settings import PENALTY, PRIOR, Settings

CONTRAST = "Initial − non-hallucinated"
_ERRORS = "Means ± standard errors over tokens; the last row's error is clustered by summary."
_SCORES = "Scores are in nats, renormalised over the vocabulary. Rank 1 is the best token."


@dataclass(frozen=True)
class _Column:
    heading: str
    tokens: LabelledTokens
    values: np.ndarray | None
    digits: int
    signed: bool = False

    def cells(self) -> list[Cell]:
        if self.values is None:
            return [Number(math.nan)] * (len(LABEL_GROUPS) + 1)
        means = [mean_and_error(self.values[mask]) for mask in self.tokens.groups.values()]
        return [
            *(Number(mean, error, self.digits, self.signed) for mean, error in means),
            Number(*contrast(self.tokens, self.values), self.digits, signed=True),
        ]


@dataclass(frozen=True)
class _Scores:
    score: np.ndarray | None
    rank: np.ndarray | None


def token_tables(models: Sequence[LabelledTokens], notes: Sequence[str] = ()) -> dict[int, Table]:
    """The tables by the paper's numbers. Tables 2 and 3 need a run that was scored with CPMI."""
    changes: list[_Column] = []
    levels: list[_Column] = []
    entropies: list[_Column] = []
    run_notes: list[str] = []
    for tokens in models:
        prefix = f"{tokens.model.name}: " if len(models) > 1 else ""
        entropies.append(_Column(tokens.model.name, tokens, tokens.entropy, 4))
        if cpmi_runs(tokens):
            levels += _level_columns(tokens, f"{prefix}beam", _beam_scores(tokens))
            run_notes += _describe_runs(tokens)
        for run in cpmi_runs(tokens):
            levels += _level_columns(tokens, run.name, _scores(tokens, run))
            changes += _change_columns(tokens, run)
    tables = {}
    if changes:
        score_notes = [_ERRORS, _SCORES, *run_notes, *notes]
        tables[2] = _table("Table 2: CPMI minus beam search, by token label", changes, score_notes)
        tables[3] = _table("Table 3: score and rank by token label", levels, score_notes)
    counts = list(map(_describe_counts, models))
    tables[4] = _table(
        "Table 4: entropy in nats by token label", entropies, [_ERRORS, *counts, *notes]
    )
    return tables


def cpmi_runs(tokens: LabelledTokens) -> list[System]:
    return [
        run
        for run in tokens.model.runs
        if not _is_beam(run) and run.records[0].normalized_score is not None
    ]


def mean_and_error(values: np.ndarray) -> tuple[float, float]:
    if len(values) < 2 or not np.isfinite(values).all():
        return (float(values.mean()) if len(values) else math.nan), math.nan
    return float(values.mean()), float(values.std(ddof=1) / math.sqrt(len(values)))


def contrast(tokens: LabelledTokens, values: np.ndarray) -> tuple[float, float]:
    """The mean of initial tokens minus that of non-hallucinated ones, which the paper argues from.

    Tokens of one summary are not independent, so the error takes the summary as the unit.
    """
    initial, other = tokens.groups["Initial"], tokens.groups["Non-hallucinated"]
    if not (initial.any() and other.any() and np.isfinite(values).all()):
        return math.nan, math.nan
    difference = float(values[initial].mean() - values[other].mean())
    if min(len(np.unique(tokens.summary[mask])) for mask in (initial, other)) < 2:
        return difference, math.nan
    influence = np.zeros(len(values))
    for sign, mask in ((1, initial), (-1, other)):
        influence[mask] = sign * (values[mask] - values[mask].mean()) / mask.sum()
    of_summary = np.bincount(tokens.summary, influence)[np.unique(tokens.summary)]
    return difference, float(of_summary.std(ddof=1) * math.sqrt(len(of_summary)))


def _is_beam(run: System) -> bool:
    settings = run.records[0].settings
    no_weight = settings.get("lambda") == 0 and not settings.get("adaptive")
    return (no_weight or settings.get("tau") == "inf") and not _changed(run, PENALTY)


def _changed(run: System, *groups: str) -> dict[str, Any]:
    """The run's settings in those groups that are not at their defaults, other than λ and τ."""
    settings, defaults = run.records[0].settings, Settings().to_json(*groups)
    return {
        name: settings[name]
        for name, default in defaults.items()
        if settings.get(name, default) != default and name not in ("lambda", "tau")
    }


def _scores(tokens: LabelledTokens, run: System) -> _Scores:
    return _Scores(tokens.values(run, "normalized_score"), tokens.values(run, "rank"))


def _beam_scores(tokens: LabelledTokens) -> _Scores:
    """Beam search's scores and ranks. Without a run of it, the scores are log p and no more."""
    for run in tokens.model.runs:
        if _is_beam(run) and run.records[0].normalized_score is not None:
            return _scores(tokens, run)
    return _Scores(tokens.values(tokens.model.runs[0], "logprob"), None)


def _level_columns(tokens: LabelledTokens, name: str, scores: _Scores) -> list[_Column]:
    return [
        _Column(f"{name} score", tokens, scores.score, 3),
        _Column(f"{name} rank", tokens, scores.rank, 1),
    ]


def _change_columns(tokens: LabelledTokens, run: System) -> list[_Column]:
    def change(after: np.ndarray | None, before: np.ndarray | None) -> np.ndarray | None:
        return None if after is None or before is None else after - before

    cpmi, beam = _scores(tokens, run), _beam_scores(tokens)
    return [
        _Column(f"{run.name} Δscore", tokens, change(cpmi.score, beam.score), 4, signed=True),
        _Column(f"{run.name} Δrank", tokens, change(cpmi.rank, beam.rank), 1, signed=True),
        _Column(f"{run.name} gated", tokens, tokens.values(run, "gated"), 3),
    ]


def _describe_runs(tokens: LabelledTokens) -> Iterator[str]:
    for run in cpmi_runs(tokens):
        settings = run.records[0].settings
        lm = f"the LM {settings['lm']}" if settings.get("lm") else "no LM"
        more = (f", {name} = {value}" for name, value in _changed(run, PRIOR, PENALTY).items())
        yield (
            f"{run.name}: {tokens.model.name} with {lm}, "
            f"λ = {settings.get('lambda')}, τ = {settings.get('tau')}{''.join(more)}."
        )
    if _beam_scores(tokens).rank is None:
        yield (
            f"{tokens.model.name}: beam search's ranks need a file scored with --lambda 0 "
            "and no penalty."
        )


def _describe_counts(tokens: LabelledTokens) -> str:
    counts = ", ".join(f"{mask.sum():,} {name.lower()}" for name, mask in tokens.groups.items())
    return f"{tokens.model.name}: {len(np.unique(tokens.summary)):,} summaries; tokens: {counts}."


def _table(title: str, columns: Sequence[_Column], notes: Sequence[str]) -> Table:
    rows = zip([*LABEL_GROUPS, CONTRAST], *(column.cells() for column in columns), strict=True)
    return Table(title, ["Token label", *(column.heading for column in columns)], list(rows), notes)
