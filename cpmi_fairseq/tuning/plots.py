"""The λ × τ heat map and the trade-off curve."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure

from cpmi_fairseq.files.outputs import OutputFile
from cpmi_fairseq.metrics.rouge import ROUGE_L
from cpmi_fairseq.metrics.statistics import estimate
from cpmi_fairseq.tuning.goals import Paper
from cpmi_fairseq.tuning.outcome import spelt
from cpmi_fairseq.tuning.space import Range
from cpmi_fairseq.tuning.trial import Trial
from cpmi_fairseq.tuning.tuner import Tuning

_PIXELS = 300
_MARGIN = 0.07
_BEST: dict[str, Any] = {
    "marker": "*",
    "s": 260,
    "color": "#f0e442",
    "edgecolors": "black",
    "zorder": 4,
}


def save(figure: Figure, output: OutputFile) -> None:
    with output.replacing() as scratch:
        figure.savefig(scratch, format=output.path.suffix[1:], dpi=130)


def heat_map(tuning: Tuning) -> Figure:
    """One panel for the objective and for each of its terms, as changes from beam search."""
    trials = _one_for_each_point(tuning)
    panels = [
        (
            measure.label,
            [trial.mean(measure) - tuning.baseline.mean(measure) for trial in trials],
            measure.lower_is_better,
        )
        for measure in (tuning.objective.measure, ROUGE_L)
    ]
    if isinstance(tuning.objective, Paper):
        gains = [tuning.merit(trial) - tuning.merit(tuning.baseline) for trial in trials]
        panels.insert(0, ("Objective", gains, False))
    figure = Figure(figsize=(5.2 * len(panels), 4.6), layout="constrained")
    figure.suptitle("Change from beam search (blue is better); colour is that of the nearest trial")
    for axes, (title, changes, lower_is_better) in zip(
        figure.subplots(1, len(panels)), panels, strict=True
    ):
        axes.set(title=title, xlabel="λ", ylabel="τ (nats)")
        if trials:
            _paint(axes, trials, np.array(changes), lower_is_better)
            _mark(axes, tuning, trials)
    if trials:
        entries = figure.axes[0].get_legend_handles_labels()
        figure.legend(*entries, loc="outside lower center", ncols=3, frameon=False)
    return figure


def trade_off(tuning: Tuning) -> Figure:
    measure = tuning.objective.measure

    def place(trials: Sequence[Trial]) -> tuple[list[float], list[float]]:
        return [t.mean(ROUGE_L) for t in trials], [t.mean(measure) for t in trials]

    figure = Figure(figsize=(7, 5.4), layout="constrained")
    axes = figure.subplots()
    axes.scatter(*place(tuning.trials[1:]), color="grey", s=18, label="Trials")
    axes.plot(*place(frontier(tuning)), "o-", color="#0072b2", label="Not beaten on both")
    rouge, other = (estimate(tuning.baseline.tallies[each]) for each in (ROUGE_L, measure))
    axes.errorbar(
        *place([tuning.baseline]),
        xerr=np.nan_to_num(rouge.error),
        yerr=np.nan_to_num(other.error),
        fmt="s",
        color="black",
        elinewidth=0.8,
        label="Beam search ± standard error",
    )
    axes.scatter(*place([tuning.best]), **_BEST, label=_best_label(tuning))
    if (floor := tuning.objective.rouge_floor(tuning.baseline)) is not None:
        axes.axvline(floor, color="#d55e00", linestyle="--", label="Lowest ROUGE-L allowed")
    better = "lower" if measure.lower_is_better else "higher"
    axes.set(xlabel=ROUGE_L.label, ylabel=f"{measure.label} ({better} is better)")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    return figure


def frontier(tuning: Tuning) -> list[Trial]:
    """The trials that no other beats on both counts, from the highest ROUGE-L down."""
    measure = tuning.objective.measure

    def gain(trial: Trial) -> float:
        return -trial.mean(measure) if measure.lower_is_better else trial.mean(measure)

    kept: list[Trial] = []
    for trial in sorted(tuning.trials, key=lambda t: (t.mean(ROUGE_L), gain(t)), reverse=True):
        if not kept or gain(trial) > gain(kept[-1]):
            kept.append(trial)
    return kept


def _one_for_each_point(tuning: Tuning) -> list[Trial]:
    """The best trial at each λ and τ, since other settings may be tuned too."""
    trials = sorted(tuning.trials[1:], key=tuning.merit)
    at_point = {(trial.settings.lambda_, trial.settings.tau): trial for trial in trials}
    return [trial for (_, tau), trial in at_point.items() if tau < math.inf]


def _coordinates(trials: Sequence[Trial]) -> np.ndarray:
    return np.array([[t.settings.lambda_, t.settings.tau] for t in trials]).reshape(-1, 2).T


def _paint(axes: Axes, trials: Sequence[Trial], changes: np.ndarray, lower_is_better: bool) -> None:
    lambdas, taus = _coordinates(trials)
    logarithmic = Range(lambdas.min(), lambdas.max()).logarithmic
    across, x = _raster(np.log(lambdas) if logarithmic else lambdas)
    up, y = _raster(taus)
    pixels = np.arange(_PIXELS) + 0.5
    nearest = np.hypot(pixels[None, :, None] - x, pixels[:, None, None] - y).argmin(axis=-1)
    # A few ruinous settings would wash out the colours of all the others.
    reach = np.percentile(np.abs(np.nan_to_num(changes)), 90) or 1e-3
    mesh = axes.pcolormesh(
        np.exp(across) if logarithmic else across,
        up,
        changes[nearest],
        cmap="RdBu_r" if lower_is_better else "RdBu",
        norm=CenteredNorm(0, reach),
    )
    axes.figure.colorbar(mesh, ax=axes, extend="both")
    if logarithmic:
        axes.set_xscale("log", subs=[2, 5])
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter("{x:g}")


def _raster(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The edges of the pixels along one axis, and the place of each value among them."""
    margin = _MARGIN * (np.ptp(values) or values[0] or 1)
    edges = np.linspace(values.min() - margin, values.max() + margin, _PIXELS + 1)
    return edges, np.interp(values, edges, np.arange(_PIXELS + 1))


def _mark(axes: Axes, tuning: Tuning, trials: Sequence[Trial]) -> None:
    floor = tuning.objective.rouge_floor(tuning.baseline)
    too_low = [trial for trial in trials if floor is not None and trial.mean(ROUGE_L) < floor]
    allowed = [trial for trial in trials if trial not in too_low]
    outline: dict[str, Any] = {"color": "black", "edgecolors": "white", "linewidths": 0.6}
    lambdas, taus = _coordinates(allowed)
    axes.scatter(lambdas, taus, s=22, **outline, label="Trial")
    if too_low:
        axes.scatter(*_coordinates(too_low), marker="X", **outline, label="Loses too much ROUGE-L")
    if tuning.best in trials:
        axes.scatter(*_coordinates([tuning.best]), **_BEST, label=_best_label(tuning))


def _best_label(tuning: Tuning) -> str:
    if tuning.best is tuning.baseline:
        return "Best: beam search"
    return f"Best: {spelt(tuning.best, tuning.space)}"
