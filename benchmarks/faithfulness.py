"""Every decoder on the test set of scripts/pipeline.sh: a table and a plot. Resumable."""

import argparse
import dataclasses
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from tabulate import tabulate

from cpmi_fairseq import Document, Record, Summarizer
from cpmi_fairseq.analysis.tuning.runner import TrialRunner
from cpmi_fairseq.checkpoints.cache import cache_root
from cpmi_fairseq.core.presets import PRESETS
from cpmi_fairseq.core.settings import PRECISIONS
from cpmi_fairseq.data.results import read_results
from cpmi_fairseq.data.sentences import split_sentences
from cpmi_fairseq.metrics.cache import TallyCache
from cpmi_fairseq.metrics.judge import Judge
from cpmi_fairseq.metrics.metric import Measure, Metric, MetricOptions, Tallies, Tally
from cpmi_fairseq.metrics.registry import METRICS
from cpmi_fairseq.metrics.scoring import score_records
from cpmi_fairseq.metrics.statistics import estimate, paired_bootstrap

# Neither the preset nor its tuning uses this model.
JUDGE = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
BEAM, CPMI, LEAD = "Beam search", "The paper's CPMI", "First sentence"
FAITHFUL = PRESETS.get("faithful", {})
DECODERS: dict[str, dict[str, Any]] = {
    "PMI": PRESETS["pmi"],
    "Domain-conditional PMI": PRESETS["domain-pmi"],
    "Context-aware": PRESETS["cad"],
    "AdaCAD": PRESETS["adacad"],
    "faithful": FAITHFUL,
}
COLUMNS = ("rejected", "new_names", "rougeL", "length", "copied_trigrams")
# A result file holds this many, so that runs of different sizes share them.
PART = 100


class Rejected(Metric):
    """One minus the headline of `consistency`, which reads fewer windows by stopping early."""

    name = "rejected"
    needs = ("document",)
    costly = True
    measures = (Measure("rejected", "Rejected summaries", lower_is_better=True),)

    def __init__(self, options: MetricOptions) -> None:
        self._judge = Judge.load(options.judge or JUDGE, precision=options.precision)
        self.signature = self._judge.signature

    def score(self, records: Sequence[Record]) -> list[Tallies]:
        accepted = (self._judge.accepts(r.document or "", r.summary) for r in records)
        return [{"rejected": Tally(float(not each))} for each in accepted]


def decode(work: Path, beam: list[Record], names: list[str]) -> dict[str, list[Record]]:
    """At the precision of the pipeline's own runs."""
    precision = beam[0].settings["precision"]
    summarizer = Summarizer.load(work / "summarizer", work / "lm", precision=precision)
    documents = [Document(r.id, r.document or "", r.reference) for r in beam]
    found: dict[str, list[Record]] = {name: [] for name in names}
    for start in range(0, len(documents), PART):
        part = documents[start : start + PART]
        runner = TrialRunner(summarizer, part, work / "faithfulness", {}, None)
        with summarizer.remembering_sources():
            for name in names:
                found[name] += runner.summaries(summarizer.settings.updated(DECODERS[name]))
    return found


def systems(work: Path, articles: int, only: str) -> dict[str, list[Record]]:
    beam = list(read_results(work / "results" / "beam.jsonl"))[:articles]
    found = {BEAM: beam}
    if re.search(only, CPMI):
        found[CPMI] = list(read_results(work / "results" / "cpmi.jsonl"))[:articles]
    found |= decode(work, beam, [name for name in DECODERS if re.search(only, name)])
    if re.search(only, LEAD):
        found[LEAD] = [
            dataclasses.replace(r, summary=split_sentences(r.document or "")[0]) for r in beam
        ]
    return found


def tallies_of(records: list[Record], metrics: list[Metric]) -> dict[str, list[Tally]]:
    cache = TallyCache(cache_root())
    scored = [score_records(metric, records, cache) for metric in metrics]
    return {key: [row[key] for row in rows] for rows in scored for key in rows[0]}


def row(name: str, own: dict[str, list[Tally]], beam: dict[str, list[Tally]]) -> list[str]:
    cells = [name]
    for key in COLUMNS:
        cells.append(f"{estimate(own[key]).mean:.{1 if key == 'length' else 3}f}")
        if key in ("rejected", "rougeL") and name != BEAM:
            cells[-1] += f" (p = {paired_bootstrap(beam[key], own[key]).p_value:.2g})"
    return cells


def plot(tallies: dict[str, dict[str, list[Tally]]], path: Path) -> None:
    figure = Figure(figsize=(8, 4.6), layout="constrained")
    axes = figure.subplots()
    for (name, own), marker in zip(tallies.items(), "so^v<>*PXDdh", strict=False):
        rouge, rejected = estimate(own["rougeL"]), estimate(own["rejected"])
        style = {"fmt": marker, "markersize": 9, "elinewidth": 0.6, "label": name}
        axes.errorbar(rouge.mean, 1 - rejected.mean, rejected.error, rouge.error, **style)
    axes.set(xlabel="ROUGE-L", ylabel="Summaries that the judge accepts")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, metavar="WORK_DIR")
    parser.add_argument("--articles", type=int, default=300, help="the first so many")
    parser.add_argument("--only", default="", help="a regular expression for the rows to run")
    parser.add_argument("--judge", default=JUDGE)
    parser.add_argument("--precision", choices=PRECISIONS, default="fp32", help="the judge's")
    parser.add_argument("--plot", type=Path, metavar="FILE")
    args = parser.parse_args()
    found = systems(args.work, args.articles, args.only)
    options = MetricOptions(judge=args.judge, precision=args.precision)
    plain = (METRICS[name](options) for name in ("names", "rouge", "length", "copying"))
    metrics = [Rejected(options), *plain]
    tallies = {name: tallies_of(records, metrics) for name, records in found.items()}

    rows = [row(name, own, tallies[BEAM]) for name, own in tallies.items()]
    print(f"{len(found[BEAM])} articles; {metrics[0].signature}\n")
    print(tabulate(rows, ["Decoder", *COLUMNS], "github", disable_numparse=True))
    if args.plot:
        plot(tallies, args.plot)


if __name__ == "__main__":
    main()
