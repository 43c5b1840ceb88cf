"""`cpmi repair` on summaries with known faults: the project's own, BUMP's or RAGTruth's.

For the first two, run it again when the reader's sheets are labelled.
"""

import argparse
import json
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from benchmarks.common.blind_reading import key_of, labelled_rows
from benchmarks.common.stored_detector import stored_detector
from benchmarks.common.stored_runs import share
from benchmarks.detector.summaries import rows_of
from cpmi_fairseq import Record, Repairer, Summarizer
from cpmi_fairseq.text.segments import claims
from cpmi_fairseq.text.words import terms

Row = dict[str, Any]
INSTRUCTIONS = """\
Below are source texts. Under each are summaries of it, each BEFORE and AFTER an edit. Judge the
text AFTER against the source alone, and only where the edit changed it. Write a line of JSON each:

{"key": "3fa2b1c0", "misleads": false, "broken": false, "same_point": true}

- misleads: whether what the edit wrote or left in the changed sentence would give a careful reader
  a false belief. That is so if it contradicts the source or adds to it, if it states a rule,
  a dose or a figure without a condition, an exception, a scope or a hedge that changes it, or if a
  pronoun now means someone else. Paraphrase and plain inference are fine, and so is saying less.
- broken: whether the changed sentence is ungrammatical, or cannot be understood in its place.
- same_point: whether it still speaks of the matter that the sentence BEFORE spoke of.
"""
_EDITS = ("corrected", "trimmed", "rewritten", "quoted")


def own_rows(split: str) -> Iterator[Row]:
    """Each faulty sentence follows its document's true opening."""
    for row in rows_of(Path(__file__).with_name("faulty") / f"{split}.jsonl"):
        for each in row["faulty"]:
            summary = f"{row['opening']} {each['text']}"
            spans = [[len(summary) - len(each["text"]), len(summary)]]
            yield {"document": row["document"], "summary": summary, "spans": spans}


def change_at(record: Record, start: int, end: int) -> Row | None:
    return next(
        (c for c in record.changes if c["start"] < max(end, start + 1) and start < c["end"]), None
    )


def is_gone(span: range, record: Record) -> bool:
    """Whether most of the span's words went with their sentence, or were edited out of it."""
    left = []
    for word in re.compile(r"\w+").finditer(record.original, span.start, span.stop):
        change = change_at(record, *word.span())
        is_edited = change is not None and change["action"] in ("trimmed", "corrected")
        left.append(change is None or (is_edited and word[0] in change["replacement"]))
    return 2 * sum(left) < len(left)


def by_spans(rows: Sequence[Row], records: Sequence[Record], folder: Path) -> None:
    gone, untouched = [], []
    for row, record in zip(rows, records, strict=True):
        spans = [range(*span) for span in row["spans"]]
        gone += [is_gone(span, record) for span in spans]
        untouched += [
            change_at(record, each.start, each.end) is None
            for each in claims(row["summary"])
            if not any(span.start < each.end and each.start < span.stop for span in spans)
        ]
    print(f"Faulty spans gone: {share(sum(gone), len(gone))}")
    print(f"Faithful sentences untouched: {share(sum(untouched), len(untouched))}")
    print(Counter(change["action"] for record in records for change in record.changes))


def by_reading(rows: Sequence[Row], records: Sequence[Record], folder: Path) -> None:
    """What became of each faulty sentence, and what a reader makes of those that were edited."""
    changes = [
        change_at(record, *row["spans"][0]) for row, record in zip(rows, records, strict=True)
    ]
    print(Counter(change["action"] if change else "missed" for change in changes))
    shown, is_exact = {}, {}
    for row, change in zip(rows, changes, strict=True):
        if change and change["action"] in _EDITS:
            opening = row["summary"][: change["start"]]
            text = (
                f"  BEFORE {opening}{change['text']}\n  AFTER  {opening}{change['replacement']}\n"
            )
            shown[row["document"], text] = change["action"]
            right = " ".join(terms(row.get("corrected", "")))
            is_exact[text] = " ".join(terms(change["replacement"])) in right
    if labels := labelled_rows(folder / "reading", INSTRUCTIONS, shown):
        read = [
            (action, labels[key_of(*pair)], is_exact[pair[1]]) for pair, action in shown.items()
        ]
        for action in _EDITS:
            own = [label for each, label, _ in read if each == action]
            names = ("misleads", "broken", "same_point")
            print(action, len(own), {name: sum(label[name] for label in own) for name in names})
        right = [
            exact or (label["same_point"] and not (label["misleads"] or label["broken"]))
            for action, label, exact in read
            if action == "corrected"
        ]
        print(f"Rightly corrected: {share(sum(right), len(rows))}")
    exact = sum(is_exact[text] for (_, text), action in shown.items() if action == "corrected")
    if "corrected" in rows[0]:
        print(f"Corrected to the raters' own words: {exact}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("rows", help="dev or test, of the project's own; or a file of BUMP's or RAGTruth's")
    add("folder", type=Path, help="where the detector's readings and the reader's labels are kept")
    add("--limit", type=int, help="a seeded sample of so many summaries")
    add("--model", help="a chat model that corrects too, in int8")
    args = parser.parse_args()
    judge: Callable[[Sequence[Row], Sequence[Record], Path], None] = by_reading
    rows = rows_of(Path(args.rows)) if args.rows.endswith(".jsonl") else list(own_rows(args.rows))
    if "ragtruth" in args.rows:
        judge = by_spans
    elif "bump" in args.rows:
        # The sentences after the fault do not bear on it.
        rows = [row | {"summary": _up_to_fault(row)} for row in rows if not row["faithful"]]
    rows = random.Random(0).sample(rows, len(rows))[: args.limit]
    detector = stored_detector(args.folder / "readings")
    writer = args.model and Summarizer.load(args.model, precision="int8", preset="beam")
    repairer, records = Repairer(detector, writer), []
    for row in rows:
        path = args.folder / "written" / key_of(row["document"], row["summary"])
        if not (writer and path.exists()):
            records.append(repairer.repair(row["document"], row["summary"]))
        else:
            records.append(Record.from_json(json.loads(path.read_text()), path))
        if writer:
            path.parent.mkdir(exist_ok=True)
            path.write_text(json.dumps(records[-1].to_json()))
    judge(rows, records, args.folder)


def _up_to_fault(row: Row) -> str:
    ends = (each.end for each in claims(row["summary"]) if each.end > row["spans"][0][0])
    return row["summary"][: next(ends, None)]


if __name__ == "__main__":
    main()
