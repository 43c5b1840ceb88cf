"""The paper's whole experiment on one model: tune λ and τ, then Tables 1 to 4 on other articles.

Run it again after a kill, and once more when the reader's sheets are labelled.
"""

import argparse
import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchmarks.common.blind_reading import key_of, read_labels, write_sheets
from benchmarks.common.stored_runs import read_documents
from cpmi_fairseq import Document, Record, Summarizer, cli
from cpmi_fairseq.core.files import write_text
from cpmi_fairseq.files.journal import Journal, append
from cpmi_fairseq.files.record_kinds import RESULTS
from cpmi_fairseq.files.results import read_results

MAX_LEN, PAIRS_READ, JUDGED = 60, 100, 200
JUDGE = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
METRICS = "rouge,bertscore,factscore,names,copying,length,gated"
# The encoder's work on this many documents is shared between the systems.
_AT_ONCE = 50


def cpmi(*arguments: object) -> None:
    if status := cli.main(list(map(str, arguments))):
        raise SystemExit(status)


def split_annotated(articles: Path, folder: Path) -> None:
    """Writes a seeded half to tune on, and the other half for the tables of tokens."""
    lines = [f"{line}\n" for line in articles.read_text(encoding="utf-8").split("\n") if line]
    random.Random(0).shuffle(lines)
    write_text(folder / "tuning.jsonl", "".join(lines[: len(lines) // 2]))
    write_text(folder / "annotated.jsonl", "".join(lines[len(lines) // 2 :]))


def store(
    summarizer: Summarizer, documents: Sequence[Document], systems: dict[Path, dict], scoring: bool
) -> None:
    """Fills each system's result file with its summaries, or with its scores of the references."""
    stream = summarizer.stream_scores if scoring else summarizer.stream
    for stop in range(_AT_ONCE, len(documents) + _AT_ONCE, _AT_ONCE):
        with summarizer.remembering_sources():
            for path, changes in systems.items():
                journal = Journal(path, RESULTS)
                description = summarizer.describe(summarizer.settings.updated(changes), scoring)
                with journal.locked(), journal.appending(alone=True) as file:
                    todo = {n: d for n, d in journal.unfinished(documents, description) if n < stop}
                    for index, record in zip(todo, stream(todo.values(), **changes), strict=True):
                        append(file, record, index)


def read_blind(beam: Sequence[Record], cpmi: Sequence[Record], folder: Path) -> None:
    differing = [
        pair for pair in zip(beam, cpmi, strict=True) if pair[0].summary != pair[1].summary
    ]
    pairs = random.Random(0).sample(differing, min(PAIRS_READ, len(differing)))
    print(f"{len(differing)} of {len(beam)} pairs differ")
    texts = [(record.document, record.summary) for pair in pairs for record in pair]
    for path in write_sheets(folder, texts):
        print(f"to be read: {path}")
    labels = read_labels(folder)
    if all(key_of(*each) in labels for each in texts):
        read = [[labels[key_of(each.document, each.summary)] for each in pair] for pair in pairs]
        errors = Counter((bool(one.wrong), bool(other.wrong)) for one, other in read)
        points = Counter((one.main_point, other.main_point) for one, other in read)
        for name, counts in (("With an error", errors), ("With the main point", points)):
            both, beam_alone, cpmi_alone = (
                counts[True, True],
                counts[True, False],
                counts[False, True],
            )
            print(f"{name}: both {both}, beam search alone {beam_alone}, CPMI alone {cpmi_alone}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--model", default="google/flan-t5-base")
    parser.add_argument("--trials", type=int, default=14)
    parser.add_argument("--articles", type=int, default=400, help="the first so many of the test")
    args = parser.parse_args()
    folder, faith = args.folder, args.data / "xsum-faith"
    folder.mkdir(parents=True, exist_ok=True)
    labels = "--labels", faith / "hallucination_annotations_xsum_summaries.csv"
    model = "--model", args.model, "--precision", "int8", "--max-len", MAX_LEN

    split_annotated(faith / "articles.jsonl", folder)
    tuned = folder / "tuned"
    if not (tuned / "heatmap.png").exists():
        cpmi("tune", folder / "tuning.jsonl", "-o", tuned, *model, *labels, "--trials", args.trials)

    summarizer = Summarizer.load(args.model, precision="int8", preset=tuned / "settings.json")
    rules = {"beam": {"lambda": 0.0}, "pmi": {"tau": 0.0}, "cpmi": {}}
    summaries = {folder / f"{name}.jsonl": changes for name, changes in rules.items()}
    scores = {folder / f"{name}-scores.jsonl": rules[name] for name in ("beam", "cpmi")}
    test = read_documents(args.data / "xsum-sample" / "test.jsonl")[: args.articles]
    store(summarizer, test, summaries, scoring=False)
    read_blind(
        *(list(read_results(folder / f"{n}.jsonl")) for n in ("beam", "cpmi")), folder / "reading"
    )
    store(summarizer, read_documents(folder / "annotated.jsonl"), scores, scoring=True)
    cpmi("report", *scores, *labels, "--no-detector", "--plot", folder / "entropy.png")
    cpmi("evaluate", *summaries, "--metrics", METRICS, "--precision", "int8")
    cpmi("evaluate", *summaries, "--metrics", "consistency", "--judge", JUDGE, "--limit", JUDGED)


if __name__ == "__main__":
    main()
