"""Beam search, CPMI, CAD and AdaCAD on one model and one file of documents. Resumable."""

from functools import partial

from tabulate import tabulate

from benchmarks.common.stored_runs import Run, parser_for, read_documents, run_in_turns
from cpmi_fairseq import Summarizer
from cpmi_fairseq.metrics.metric import MetricOptions
from cpmi_fairseq.metrics.registry import METRICS
from cpmi_fairseq.metrics.rouge import ROUGE_L
from cpmi_fairseq.metrics.scoring import score_records
from cpmi_fairseq.metrics.statistics import estimate

GATED_SHARE = 0.2
COLUMNS = {"rouge": ROUGE_L} | {
    name: METRICS[name].measures[0] for name in ("names", "length", "copying", "gated")
}


def row(name: str, run: Run, baseline: Run) -> list[str]:
    cells = [name]
    for metric, measure in COLUMNS.items():
        tallies = score_records(METRICS[metric](MetricOptions()), run.records)
        found = estimate([each[measure.key] for each in tallies])
        cells.append(f"{found.mean:.3f} ± {found.error:.3f}")
    return [*cells, f"{run.seconds / baseline.seconds:.2f}"]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--limit", type=int, default=200, help="the first so many documents")
    parser.add_argument("--max-len", type=int)
    parser.add_argument("--part", type=int, default=20, help="documents decoded at a turn")
    args = parser.parse_args()
    everything = read_documents(args.documents)
    summarizer = Summarizer.load(
        args.model, precision=args.precision, max_len=args.max_len, verify=False
    )
    # From documents that the table leaves out.
    tau = summarizer.find_tau(everything[::-1], GATED_SHARE)
    systems = {
        name: partial(summarizer.summarize, preset=name) for name in ("beam", "cad", "adacad")
    }
    systems["cpmi"] = partial(summarizer.summarize, preset="paper", tau=tau)
    runs = run_in_turns(args.folder, everything[: args.limit], systems, args.part)
    print(f"{args.model}, {args.precision}, tau {tau}")
    headers = ["Decoder", *(measure.label for measure in COLUMNS.values()), "Time"]
    print(tabulate([row(name, run, runs["beam"]) for name, run in runs.items()], headers, "github"))


if __name__ == "__main__":
    main()
