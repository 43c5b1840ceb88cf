"""Plots of entropy by hallucination label, one row for each summarizer."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cpmi_fairseq.analysis.labelled_tokens import LabelledTokens
from cpmi_fairseq.analysis.token_tables import cpmi_runs, mean_and_error
from cpmi_fairseq.files.outputs import OutputFile

_COLOURS = {"Non-hallucinated": "#0072b2", "Initial": "#d55e00", "Subsequent": "#009e73"}
_BINS = 20
_OFFSETS = range(-4, 5)


def entropy_figure(models: Sequence[LabelledTokens]) -> Figure:
    figure = Figure(figsize=(12, 3.4 * len(models)), layout="constrained")
    for row, tokens in zip(figure.subfigures(len(models), squeeze=False).flat, models, strict=True):
        row.suptitle(tokens.model.name, parse_math=False, fontweight="bold")
        plots = (_plot_density, _plot_gate, _plot_onset)
        for axes, plot in zip(row.subplots(1, len(plots)), plots, strict=True):
            plot(axes, tokens)
            axes.spines[["top", "right"]].set_visible(False)
    return figure


def write_entropy_plots(models: Sequence[LabelledTokens], output: OutputFile) -> None:
    with output.replacing() as scratch:
        entropy_figure(models).savefig(scratch, format=output.path.suffix[1:].lower(), dpi=120)


def _by_label(tokens: LabelledTokens) -> dict[str, np.ndarray]:
    entropy = tokens.entropy
    return {name: entropy[tokens.groups[name]] for name in _COLOURS if tokens.groups[name].any()}


def _plot_density(axes: Axes, tokens: LabelledTokens) -> None:
    edges = np.histogram_bin_edges(tokens.entropy, _BINS).tolist()
    for name, entropy in _by_label(tokens).items():
        label = f"{name} ({len(entropy):,})"
        axes.hist(entropy, edges, density=True, histtype="step", color=_COLOURS[name], label=label)
    axes.set(xlabel="Entropy (nats)", ylabel="Density")
    axes.margins(y=0.35)
    axes.legend(frameon=False, fontsize="small", loc="upper right")


def _plot_gate(axes: Axes, tokens: LabelledTokens) -> None:
    for name, entropy in _by_label(tokens).items():
        axes.ecdf(entropy, complementary=True, color=_COLOURS[name])
    for run in cpmi_runs(tokens):
        tau = run.records[0].settings.get("tau")
        if isinstance(tau, int | float):
            axes.axvline(tau, color="grey", linestyle=":")
    axes.set(xlabel="τ (nats)", ylabel="Share of tokens gated at τ")


def _plot_onset(axes: Axes, tokens: LabelledTokens) -> None:
    entropy, starts = tokens.entropy, np.flatnonzero(tokens.groups["Initial"])
    figures = []
    for offset in _OFFSETS:
        inside = starts[(starts + offset >= 0) & (starts + offset < len(entropy))]
        inside = inside[tokens.summary[inside + offset] == tokens.summary[inside]]
        figures.append(mean_and_error(entropy[inside + offset]))
    means, errors = np.array(figures).T
    axes.errorbar(_OFFSETS, means, np.nan_to_num(errors), color=_COLOURS["Initial"], marker="o")
    usual, _ = mean_and_error(entropy[tokens.groups["Non-hallucinated"]])
    axes.axhline(usual, color=_COLOURS["Non-hallucinated"], linestyle="--")
    axes.set(xlabel="Tokens from the start of a hallucination", ylabel="Mean entropy ± s.e.")
