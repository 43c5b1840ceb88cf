"""Result files beside the first: rejections by a held-out judge, and what else changed."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure
from tabulate import tabulate

from cpmi_fairseq import CpmiError, Record
from cpmi_fairseq.analysis.systems import aligned, read_systems
from cpmi_fairseq.checkpoints.cache import cache_root
from cpmi_fairseq.cli.metric_options import at_least
from cpmi_fairseq.core.settings import PRECISIONS
from cpmi_fairseq.detection.judge import Judge
from cpmi_fairseq.metrics.cache import TallyCache
from cpmi_fairseq.metrics.metric import Measure, Metric, MetricOptions, Tallies, Tally
from cpmi_fairseq.metrics.registry import METRICS
from cpmi_fairseq.metrics.scoring import score_records
from cpmi_fairseq.metrics.statistics import estimate, paired_bootstrap

# Neither the preset nor its tuning uses this model.
JUDGE = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
COLUMNS = ("rejected", "new_names", "rougeL", "length", "copied_trigrams")

Scores = dict[str, list[Tally]]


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


def tallies_of(records: list[Record], metrics: list[Metric]) -> Scores:
    cache = TallyCache(cache_root())
    scored = [score_records(metric, records, cache) for metric in metrics]
    return {key: [row[key] for row in rows] for rows in scored for key in rows[0]}


def row(name: str, own: Scores, baseline: Scores) -> list[str]:
    cells = [name]
    for key in COLUMNS:
        cells.append(f"{estimate(own[key]).mean:.{1 if key == 'length' else 3}f}")
        if key in ("rejected", "rougeL") and own is not baseline:
            cells[-1] += f" (p = {paired_bootstrap(baseline[key], own[key]).p_value:.2g})"
    return cells


def plot(tallies: dict[str, Scores], path: Path) -> None:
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


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--judge", default=JUDGE)
    parser.add_argument("--precision", choices=PRECISIONS, default="fp32", help="the judge's")
    parser.add_argument("--plot", type=Path, metavar="FILE")


def report(systems: dict[str, list[Record]], args: argparse.Namespace) -> None:
    """The first system is the baseline."""
    options = MetricOptions(judge=args.judge, precision=args.precision)
    plain = (METRICS[name](options) for name in ("names", "rouge", "length", "copying"))
    metrics = [Rejected(options), *plain]
    tallies = {name: tallies_of(records, metrics) for name, records in systems.items()}

    baseline = next(iter(tallies.values()))
    rows = [row(name, own, baseline) for name, own in tallies.items()]
    print(f"{len(baseline['rejected'])} articles; {metrics[0].signature}\n")
    print(tabulate(rows, ["Decoder", *COLUMNS], "github", disable_numparse=True))
    if args.plot:
        plot(tallies, args.plot)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+", metavar="RESULT_FILE")
    parser.add_argument("--limit", type=at_least(1), metavar="N", help="only the first N documents")
    add_options(parser)
    args = parser.parse_args()
    try:
        systems = aligned(read_systems(args.results), args.limit)
    except CpmiError as error:
        parser.error(str(error))
    report({system.name: system.records for system in systems}, args)


if __name__ == "__main__":
    main()
