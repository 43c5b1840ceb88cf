"""The default, checked summaries beside their own drafts, judged by a blind reader.

Run it once to write the summaries and the reader's sheets, and again when they are labelled.
"""

import json
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

from tabulate import tabulate

from benchmarks.common.blind_reading import Label, key_of, read_labels, write_sheets
from benchmarks.common.stored_detector import stored_detector
from benchmarks.common.stored_runs import Decode, parser_for, read_documents, run_in_turns, share
from cpmi_fairseq import Document, Record, Summarizer
from cpmi_fairseq.metrics.metric import MetricOptions
from cpmi_fairseq.metrics.rouge import ROUGE_L, Rouge
from cpmi_fairseq.verifying.drafts import Draft
from cpmi_fairseq.verifying.verifier import Verifier
from cpmi_fairseq.writers.whole import WholeWriter
from cpmi_fairseq.writers.writer import words_in

UNCHECKED, PART = "unchecked", 10


def row(name: str, records: Sequence[Record], labels: dict[str, Label]) -> dict[str, object]:
    actions = Counter(change["action"] for record in records for change in record.changes or ())
    rouge = Rouge(MetricOptions()).score(records)
    cells: dict[str, object] = {
        "System": name,
        "Changes": ", ".join(f"{count} {action}" for action, count in sorted(actions.items())),
        "ROUGE-L": round(fmean(each[ROUGE_L.key].amount for each in rouge), 3),
        "Words": round(fmean(len(record.summary.split()) for record in records)),
    }
    if all(key_of(record.document, record.summary) in labels for record in records):
        read = [labels[key_of(record.document, record.summary)] for record in records]
        useful = sum(each.main_point and not (each.wrong or each.ungrammatical) for each in read)
        cells["With an error"] = share(sum(bool(each.wrong) for each in read), len(read))
        cells["Unclear"] = sum(each.ungrammatical for each in read)
        cells["Main point"] = sum(each.main_point for each in read)
        cells["True, clear, main point"] = share(useful, len(read))
    return cells


def main() -> None:
    parser = parser_for(__doc__)
    add = parser.add_argument
    add("--limit", type=int, default=150, help="the first so many documents")
    add("--max-len", type=int)
    add("--base-url", help="the chat server that has the model")
    add("--readings", type=Path, help="where the detector's readings are kept (default: in FOLDER)")
    add("--sheets", action="store_true", help="write sheets for the summaries without a label")
    args = parser.parse_args()
    documents = read_documents(args.documents)[: args.limit]
    detector = stored_detector(args.readings or args.folder / "readings")
    options = {name: getattr(args, name) for name in ("precision", "max_len", "base_url")}
    summarizer = Summarizer.load(args.model, detector=detector, **options)
    settings, correct = summarizer.settings, WholeWriter(summarizer.writer()).correct

    def checked(tries: int, some: Sequence[Document]) -> list[Record]:
        path = args.folder / f"{UNCHECKED}.{documents.index(some[0])}.json"
        stored = [Record.from_json(each, path) for each in json.loads(path.read_text())["records"]]
        drafts = [
            Draft(each.as_document(), each, True, words_in(settings.max_len)) for each in stored
        ]
        return Verifier(detector, settings.max_risk, tries, correct).verify(drafts)

    rule = {"lambda_": settings.lambda_, "tau": settings.tau}
    systems: dict[str, Decode] = {
        UNCHECKED: partial(summarizer.summarize, whole=True, **rule),
        "no-mending": partial(checked, 0),
        "default": partial(checked, settings.mend_tries),
    }
    with summarizer.remembering_sources():
        runs = run_in_turns(args.folder, documents, systems, PART)
    if args.sheets:
        pairs = ((r.document, r.summary) for run in runs.values() for r in run.records)
        for path in write_sheets(args.folder / "reading", pairs):
            print(f"to be read: {path}")
    labels = read_labels(args.folder / "reading")
    print(
        tabulate([row(name, run.records, labels) for name, run in runs.items()], "keys", "github")
    )


if __name__ == "__main__":
    main()
