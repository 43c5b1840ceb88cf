"""`--whole` beside the cut source, the source's first words, and summarizing the parts again."""

import dataclasses
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tabulate import tabulate

from benchmarks.common.blind_reading import key_of, read_labels, write_sheets
from benchmarks.common.stored_runs import Run, parser_for, read_documents, run_in_turns, share
from cpmi_fairseq import Document, Record, Summarizer
from cpmi_fairseq.detection.source import Source
from cpmi_fairseq.files.part_store import PartFolder
from cpmi_fairseq.metrics.metric import MetricOptions, Tally
from cpmi_fairseq.metrics.rouge import Rouge
from cpmi_fairseq.metrics.statistics import estimate
from cpmi_fairseq.text.segments import claims

WHOLE, CUT = "whole", "cut"
# The choice of sentences was tuned on the first document of every three.
TUNED_ON_EVERY = 3


class Parts:
    """Keeps the parts' summaries, so that both ways of combining them start from the same ones."""

    def __init__(self, summarizer: Summarizer, folder: Path) -> None:
        self._summarizer = summarizer
        self._stored = PartFolder(folder / "parts")
        self._summaries: dict[str, str] = {}

    def get(self, key: str) -> Record | None:
        record = self._stored.get(key)
        self._summaries[key] = record.summary if record else ""
        return record

    def put(self, key: str, record: Record, done: int, total: int) -> None:
        self._stored.put(key, record)
        self._summaries[key] = record.summary

    def chosen(self, documents: Sequence[Document]) -> list[Record]:
        self._summaries = {}
        return self._summarizer.summarize(documents, whole=True, part_store=self)

    def again(self, documents: Sequence[Document], **lengths: int) -> list[Record]:
        self.chosen(documents)
        (document,), joined = documents, "\n\n".join(self._summaries.values())
        (record,) = self._summarizer.summarize([joined], **lengths)
        return [dataclasses.replace(record, document=document.text, reference=document.summary)]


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
    ours = rouge(runs[WHOLE].records, lengths)
    for key, values in rouge(records, lengths).items():
        gap = estimate([Tally(a - b) for a, b in zip(values, ours[key], strict=True)])
        cells[key] = f"{sum(values) / len(values):.3f} ({gap.mean:+.3f} ± {gap.error:.3f})"
    cells["Three quarters"] = f"{sum(quarters(record) >= 3 for record in records)}/{len(records)}"
    labels = read_labels(folder / "reading")
    if all(key_of(record.document, record.summary) in labels for record in records):
        wrong = sum(len(labels[key_of(r.document, r.summary)].wrong) for r in records)
        cells["Wrong sentences"] = share(wrong, sum(len(claims(r.summary)) for r in records))
    return cells


def main() -> None:
    parser = parser_for(__doc__)
    add = parser.add_argument
    add("--limit", type=int, help="the first so many")
    add("--prompt")
    add("--max-len", type=int, default=140)
    add("--max-source-tokens", type=int)
    add("--sheets", action="store_true", help="write sheets for the summaries without a label")
    args = parser.parse_args()
    documents = read_documents(args.documents)
    names = ("precision", "max_len", "max_source_tokens", "prompt")
    options = {name: getattr(args, name) for name in names}
    summarizer = Summarizer.load(args.model, preset="beam", **options)
    parts, least = Parts(summarizer, args.folder), {"min_len": int(0.8 * args.max_len)}
    systems = {
        WHOLE: parts.chosen,
        "again": partial(parts.again, **least),
        CUT: partial(summarizer.summarize, **least),
        "lead": partial(lead, words=args.max_len),
    }
    runs = run_in_turns(args.folder, documents[: args.limit], systems, part=1)
    if args.sheets:
        pairs = ((r.document, r.summary) for name in (WHOLE, CUT) for r in runs[name].records)
        for path in write_sheets(args.folder / "reading", pairs):
            print(f"to be read: {path}")
    held_out = {
        name: Run([record for n, record in enumerate(run.records) if n % TUNED_ON_EVERY])
        for name, run in runs.items()
    }
    for title, some in (("All documents", runs), ("Without those tuned on", held_out)):
        table = tabulate([row(name, some, args.folder) for name in some], "keys", "github")
        print(f"{title}\n\n{table}\n")


if __name__ == "__main__":
    main()
