"""Every decoder on one test set, after scripts/pipeline.sh: a table, and a plot. Resumable."""

import argparse
import dataclasses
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
from cpmi_fairseq.metrics.metric import Metric, MetricOptions, Tally
from cpmi_fairseq.metrics.registry import METRICS
from cpmi_fairseq.metrics.scoring import score_records
from cpmi_fairseq.metrics.statistics import estimate, paired_bootstrap

# Neither the preset nor its tuning uses this model.
JUDGE = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
ARTICLES = 300
BEAM, LEAD = "Beam search", "First sentence"
FAITHFUL = PRESETS["faithful"]
DECODERS: dict[str, dict[str, Any]] = {
    "PMI": PRESETS["pmi"],
    "Domain-conditional PMI": PRESETS["domain-pmi"],
    "Context-aware": PRESETS["cad"],
    "AdaCAD": PRESETS["adacad"],
    "faithful": FAITHFUL,
    "  without re-ranking": FAITHFUL | {"rerank": 0, "risk_model": "lookup"},
    "  without the name penalty": FAITHFUL | {"name_penalty": 0.0},
}
COLUMNS = ("consistency", "new_names", "rougeL", "length", "copied_trigrams")


def systems(work: Path, precision: str) -> dict[str, list[Record]]:
    beam, cpmi = (list(read_results(work / "results" / f"{n}.jsonl")) for n in ("beam", "cpmi"))
    found = {BEAM: beam[:ARTICLES], "The paper's CPMI": cpmi[:ARTICLES]}
    documents = [Document(r.id, r.document or "", r.reference) for r in found[BEAM]]
    summarizer = Summarizer.load(work / "summarizer", work / "lm", precision=precision)
    runner = TrialRunner(summarizer, documents, work / "faithfulness", {}, None)
    with summarizer.remembering_sources():
        for name, changes in DECODERS.items():
            found[name] = runner.summaries(summarizer.settings.updated(changes))
    found[LEAD] = [
        dataclasses.replace(record, summary=split_sentences(record.document or "")[0])
        for record in found[BEAM]
    ]
    return found


def tallies_of(records: list[Record], metrics: list[Metric]) -> dict[str, list[Tally]]:
    cache = TallyCache(cache_root())
    scored = [score_records(metric, records, cache) for metric in metrics]
    return {key: [row[key] for row in rows] for rows in scored for key in rows[0]}


def plot(tallies: dict[str, dict[str, list[Tally]]], path: Path) -> None:
    figure = Figure(figsize=(8, 4.6), layout="constrained")
    axes = figure.subplots()
    for (name, own), marker in zip(tallies.items(), "so^v<>*PXDdh", strict=False):
        rouge, accepted = estimate(own["rougeL"]), estimate(own["consistency"])
        style = {"fmt": marker, "markersize": 9, "elinewidth": 0.6, "label": name}
        axes.errorbar(rouge.mean, accepted.mean, accepted.error, rouge.error, **style)
    axes.set(xlabel="ROUGE-L", ylabel="Summaries that the judge accepts")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, metavar="WORK_DIR")
    parser.add_argument("--judge-precision", choices=PRECISIONS, default="fp32")
    args = parser.parse_args()
    found = systems(args.work, "fp32")
    options = MetricOptions(judge=JUDGE, precision=args.judge_precision)
    names = ("consistency", "names", "rouge", "length", "copying")
    metrics = [METRICS[name](options) for name in names]
    tallies = {name: tallies_of(records, metrics) for name, records in found.items()}

    rows = []
    for name, own in tallies.items():
        p = paired_bootstrap(tallies[BEAM]["consistency"], own["consistency"], seed=1).p_value
        rows.append([name, *(estimate(own[key]).mean for key in COLUMNS), p])
    print(tabulate(rows, ["Decoder", *COLUMNS, "p of consistency"], "github", floatfmt=".3f"))
    plot(tallies, args.work / "faithfulness" / "faithfulness.png")


if __name__ == "__main__":
    main()
