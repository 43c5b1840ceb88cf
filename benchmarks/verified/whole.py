"""The default summary of a long document, beside that of its cut source and its first words."""

import dataclasses
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

from tabulate import tabulate

from benchmarks.common.blind_reading import key_of, read_labels, write_sheets
from benchmarks.common.stored_detector import stored_detector
from benchmarks.common.stored_runs import Run, parser_for, read_documents, run_in_turns
from cpmi_fairseq import Document, Record, Summarizer
from cpmi_fairseq.cli.part_progress import PartProgress
from cpmi_fairseq.detection.source import Source
from cpmi_fairseq.metrics.metric import MetricOptions, Tally
from cpmi_fairseq.metrics.rouge import Rouge
from cpmi_fairseq.metrics.statistics import estimate
from cpmi_fairseq.text.segments import claims

DEFAULT, CUT = "default", "cut"


def lead(documents: Sequence[Document], words: int) -> list[Record]:
    return [
        Record(d.id, " ".join(d.text.split()[:words]), document=d.text, reference=d.summary)
        for d in documents
    ]


def quarters(record: Record) -> int:
    """In how many of the source's quarters the sentences' best passages lie."""
    source = Source(record.document)
    starts = (source.ranked(sentence.text)[0][0].start for sentence in claims(record.summary))
    return len({4 * start // len(record.document) for start in starts})


def rouge(records: Sequence[Record], lengths: Sequence[int]) -> dict[str, list[float]]:
    shortened = [
        dataclasses.replace(record, summary=" ".join(record.summary.split()[:length]))
        for record, length in zip(records, lengths, strict=True)
    ]
    scores = Rouge(MetricOptions()).score(shortened)
    return {key: [each[key].amount for each in scores] for key in ("rouge1", "rouge2")}


def row(name: str, runs: dict[str, Run], folder: Path) -> dict[str, object]:
    records = runs[name].records
    all_records = zip(*(run.records for run in runs.values()), strict=True)
    lengths = [min(len(record.summary.split()) for record in same) for same in all_records]
    cells: dict[str, object] = {"System": name, "Words compared": sum(lengths) // len(lengths)}
    ours = rouge(runs[DEFAULT].records, lengths)
    for key, values in rouge(records, lengths).items():
        gap = estimate([Tally(a - b) for a, b in zip(values, ours[key], strict=True)])
        cells[key] = f"{fmean(values):.3f} ({gap.mean:+.3f} ± {gap.error:.3f})"
    cells["Three quarters"] = sum(quarters(record) >= 3 for record in records)
    labels = read_labels(folder / "reading")
    if all(key_of(record.document, record.summary) in labels for record in records):
        read = [labels[key_of(record.document, record.summary)] for record in records]
        sentences = sum(len(claims(record.summary)) for record in records)
        cells["Wrong sentences"] = f"{sum(len(each.wrong) for each in read)}/{sentences}"
        cells["Unclear"] = sum(each.ungrammatical for each in read)
        cells["Main point"] = sum(each.main_point for each in read)
    return cells


def main() -> None:
    parser = parser_for(__doc__)
    add = parser.add_argument
    add("--every", type=int, default=1, help="3 gives the documents that the choice was tuned on")
    add("--max-len", type=int, default=140)
    add("--sheets", action="store_true", help="write sheets for the summaries without a label")
    args = parser.parse_args()
    detector, parts = stored_detector(args.folder / "readings"), PartProgress(args.folder / "parts")
    options = {"precision": args.precision, "max_len": args.max_len}
    summarizer = Summarizer.load(args.model, detector=detector, **options)
    systems = {
        DEFAULT: partial(summarizer.summarize, part_store=parts),
        CUT: partial(summarizer.summarize, preset="beam", min_len=int(0.8 * args.max_len)),
        "lead": partial(lead, words=args.max_len),
    }
    documents, folder = read_documents(args.documents), args.folder / f"every-{args.every}"
    folder.mkdir(exist_ok=True)
    runs = run_in_turns(folder, documents[:: args.every], systems, part=1)
    if args.sheets:
        pairs = ((r.document, r.summary) for name in (DEFAULT, CUT) for r in runs[name].records)
        for path in write_sheets(args.folder / "reading", pairs):
            print(f"to be read: {path}")
    print(tabulate([row(name, runs, args.folder) for name in runs], "keys", "github"))


if __name__ == "__main__":
    main()
