"""A tuning run on real models: what to measure, where to search, and what to write."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.settings import Settings
from cpmi_fairseq.corpus.labels import LabelledText
from cpmi_fairseq.files.outputs import OutputFile, claim
from cpmi_fairseq.metrics.cache import TallyCache
from cpmi_fairseq.metrics.metric import Measure, Metric, MetricOptions
from cpmi_fairseq.metrics.registry import METRICS
from cpmi_fairseq.metrics.rouge import ROUGE_L
from cpmi_fairseq.tuning import plots
from cpmi_fairseq.tuning.goals import Goal
from cpmi_fairseq.tuning.initial_tokens import InitialTokens
from cpmi_fairseq.tuning.outcome import trials_table, write_settings
from cpmi_fairseq.tuning.runner import TrialRunner
from cpmi_fairseq.tuning.search import Point
from cpmi_fairseq.tuning.space import (
    DEFAULT_LAMBDA,
    Choice,
    Dimension,
    Space,
    tau_around,
    tau_by_share,
)
from cpmi_fairseq.tuning.trial import Trial
from cpmi_fairseq.tuning.tunable import Tunable
from cpmi_fairseq.tuning.tuner import Tuning, beam_search, tune

SETTINGS_FILE = "settings.json"

# A setting can look faithful by copying or by saying less.
_WATCHED = [METRICS[name].measures[0] for name in ("copying", "length", "gated")]


@dataclass(frozen=True)
class TuningJob:
    """`space` may leave out λ and τ, which then get their default ranges."""

    documents: Sequence[Document]
    input_name: str
    folder: Path
    objective: Goal
    labels: Mapping[str, LabelledText] | None
    space: Space
    trials: int | None
    seed: int
    metric_options: MetricOptions
    cache: TallyCache | None
    batch_size: int | None

    def run(self, summarizer: Tunable, report: Callable[[Trial], None]) -> Tuning:
        start = summarizer.settings
        # This loads the language model, so that a wrong one shows before hours are spent.
        models = summarizer.describe(start.updated({"lambda": float(self._uses_prior), "tau": 0}))
        measures = self._measures()

        def run_trial(settings: Settings) -> Trial:
            trial = runner(settings)
            report(trial)
            return trial

        with summarizer.remembering_sources():
            initial = (
                InitialTokens(summarizer, self.documents, self.labels) if self.labels else None
            )
            if initial and not initial.entropies:
                raise CpmiError(f"{self.input_name}: the labels mark no word of its references")
            runner = TrialRunner(
                summarizer,
                self.documents,
                self.folder,
                measures,
                self.cache,
                initial,
                self.batch_size,
            )
            tau = self.space.get("tau") or _default_tau(runner)
            # The settings as they stand, and plain PMI; both may lie outside the default ranges.
            first: list[Point] = [] if self.space.keys() & {"lambda", "tau"} else [{}, {"tau": 0.0}]
            tuning = tune(
                run_trial,
                self.objective,
                start,
                {"lambda": DEFAULT_LAMBDA, "tau": tau, **self.space},
                first=first,
                trials=self.trials,
                seed=self.seed,
            )
        self._write(
            tuning,
            {
                **{name: models.get(name) for name in ("model", "lm", "precision")},
                "input": self.input_name,
                "documents": len(self.documents),
                "signatures": {metric.name: metric.full_signature for metric in measures.values()},
            },
        )
        return tuning

    @property
    def _uses_prior(self) -> bool:
        return bool(self.labels) or self.space.get("lambda") != Choice((0.0,))

    def _measures(self) -> dict[Measure, Metric]:
        metric_of = {measure: metric for metric in METRICS.values() for measure in metric.measures}
        wanted = [ROUGE_L, self.objective.measure, *_WATCHED]
        return {each: metric_of[each](self.metric_options) for each in wanted if each in metric_of}

    def _write(self, tuning: Tuning, provenance: Mapping[str, Any]) -> None:
        settings, trials, heat_map, trade_off = claim_outputs(self.folder)
        write_settings(settings, tuning, provenance)
        trials.write([trials_table(tuning).render("json")])
        plots.save(plots.heat_map(tuning), heat_map)
        plots.save(plots.trade_off(tuning), trade_off)


def claim_outputs(folder: Path) -> list[OutputFile]:
    """The files that a run writes at its end. Refuses any that it may not replace."""
    names = (SETTINGS_FILE, "trials.json", "heatmap.png", "tradeoff.png")
    return [claim(folder / name, "tune") for name in names]


def _default_tau(runner: TrialRunner) -> Dimension:
    if runner.initial_tokens:
        return tau_around(runner.initial_tokens.entropies)
    summaries = runner.summaries(beam_search(runner.summarizer.settings))
    return tau_by_share([entropy for record in summaries for entropy in record.written("entropy")])
