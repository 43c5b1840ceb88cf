"""`verified` beside beam search, always quoting and the gate alone, judged by a blind reader.

Run it once to write the summaries and the reader's sheets, and again when they are labelled.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest.mock import patch

from matplotlib.figure import Figure
from tabulate import tabulate

from benchmarks.common.blind_reading import Label, key_of, read_labels, write_sheets
from benchmarks.common.stored_runs import (
    Decode,
    Run,
    parser_for,
    read_documents,
    run_in_turns,
    share,
)
from cpmi_fairseq import Detector, Document, Record, Summarizer
from cpmi_fairseq.core.presets import PRESETS
from cpmi_fairseq.decoding.generator import CpmiGenerator
from cpmi_fairseq.decoding.requests import Request
from cpmi_fairseq.detection.claims import Claim
from cpmi_fairseq.detection.scorer import Score
from cpmi_fairseq.detection.tier_scorer import TierScorer
from cpmi_fairseq.metrics.metric import MetricOptions
from cpmi_fairseq.metrics.rouge import ROUGE_L, Rouge
from cpmi_fairseq.text.segments import claims
from cpmi_fairseq.verifying.drafts import Draft
from cpmi_fairseq.verifying.verifier import Verifier
from cpmi_fairseq.writers.writer import words_in

BEAM, GATE, QUOTES = "beam", "gate", "quotes"
PART = 20


class Baselines:
    """The systems that start from beam search's stored summaries, and need no summarizer."""

    def __init__(self, folder: Path, documents: Sequence[Document], most_words: int) -> None:
        self._folder, self._most_words = folder, most_words
        self._start_of = {document.id: place for place, document in enumerate(documents)}

    def checked(self, verifier: Verifier, documents: Sequence[Document]) -> list[Record]:
        path = self._folder / f"{BEAM}.{self._start_of[documents[0].id]}.json"
        beams = [Record.from_json(each, path) for each in json.loads(path.read_text())["records"]]
        drafts = [Draft(beam.as_document(), beam, True, self._most_words) for beam in beams]
        return verifier.verify(drafts)


@contextmanager
def sharing_work(summarizer: Summarizer) -> Iterator[None]:
    """Within this block no source is encoded, no search run and no sentence rated twice."""
    write, score = CpmiGenerator.write, TierScorer.score
    searches, ratings = {}, {}

    def write_once(generator: CpmiGenerator, requests: Sequence[Request]) -> list[Any]:
        penalties, objective = generator.models.penalties, generator._objective
        rule = objective.uses_prior and objective, penalties and (penalties.name, penalties.word)
        keys = [repr((rule, request)) for request in requests]
        new = {key: each for key, each in zip(keys, requests, strict=True) if key not in searches}
        searches.update(zip(new, write(generator, [*new.values()]) if new else (), strict=True))
        return [searches[key] for key in keys]

    def score_once(scorer: TierScorer, claims: Sequence[Claim], threshold: float) -> list[Score]:
        keys = [
            (each.source.text, each.words, each.context, each.copied, threshold) for each in claims
        ]
        for key, claim in zip(keys, claims, strict=True):
            if key not in ratings:
                (ratings[key],) = score(scorer, [claim], threshold)
        return [ratings[key] for key in keys]

    with (
        summarizer.remembering_sources(),
        patch.object(CpmiGenerator, "write", write_once),
        patch.object(TierScorer, "score", score_once),
    ):
        yield


class _RejectsAll:
    def score(self, claims: Sequence[Claim], threshold: float) -> list[Score]:
        return [Score.throughout(claim, 1.0) for claim in claims]


def row(name: str, runs: dict[str, Run], labels: dict[str, Label]) -> dict[str, object]:
    records = runs[name].records
    sentences = [each for record in records for each in record.sentences or ()]
    rouge = Rouge(MetricOptions()).score(records)
    cells: dict[str, object] = {
        "System": name,
        "Quoted": share(sum(s["quoted"] for s in sentences), len(sentences)) if sentences else "",
        "Mended": sum(each["action"] in ("trimmed", "rewritten") for each in sentences),
        "Dropped": sum(c["action"] == "dropped" for r in records for c in r.changes or ()),
        "ROUGE-L": round(fmean(each[ROUGE_L.key].amount for each in rouge), 3),
        "Words": round(fmean(len(record.summary.split()) for record in records)),
        # The gate's time is the detector's on beam search's summaries.
        "Time": round(runs[name].seconds / (runs[BEAM].seconds + runs[GATE].seconds), 2),
    }
    if all(key_of(record.document, record.summary) in labels for record in records):
        read = [labels[key_of(record.document, record.summary)] for record in records]
        right = [
            sentence.text in record.summary
            for beam, record in zip(runs[BEAM].records, records, strict=True)
            for number, sentence in enumerate(claims(beam.summary), start=1)
            if number not in labels[key_of(beam.document, beam.summary)].wrong
        ]
        cells["With an error"] = share(sum(bool(each.wrong) for each in read), len(read))
        cells["Ungrammatical"] = sum(each.ungrammatical for each in read)
        cells["Main point"] = sum(each.main_point for each in read)
        cells["Right sentences kept"] = share(sum(right), len(right))
    return cells


def plot(runs: dict[str, Run], labels: dict[str, Label], path: Path) -> None:
    """Errors against quotes, for the baselines and for each variant named risk-X."""
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes, points = figure.subplots(), {}
    for name, run in runs.items():
        quoted = [each["quoted"] for record in run.records for each in record.sentences or ()]
        wrong = [bool(labels[key_of(r.document, r.summary)].wrong) for r in run.records]
        points[name] = 100 * fmean(quoted or [0]), 100 * fmean(wrong)
    dial = sorted(name for name in points if name.startswith("risk-"))
    axes.plot(*zip(*(points[name] for name in dial), strict=True), "o-")
    names = {BEAM: "beam search", GATE: "no mending", QUOTES: "always quoting"}
    axes.plot(*zip(*(points[name] for name in names), strict=True), "s", color="gray")
    for name in (*dial, *names):
        text = names.get(name, name.removeprefix("risk-"))
        side = "right" if name == QUOTES else "left"
        axes.annotate(text, points[name], (5, 5), textcoords="offset points", ha=side)
    axes.set(xlabel="Sentences quoted, %", ylabel="Summaries with an error, %")
    axes.set_title("verified at each --max-risk, beside the baselines", fontsize=10)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=130)


def main() -> None:
    parser = parser_for(__doc__)
    add = parser.add_argument
    add("--skip", type=int, default=0, help="leave out the first so many documents")
    add("--limit", type=int, default=150)
    add("--max-len", type=int)
    add("--variant", action="append", default=[], help='NAME={"setting": value}; default: verified')
    add("--sheets", action="store_true", help="write sheets for the summaries without a label")
    add(
        "--apart",
        action="store_true",
        help="let no system reuse another's work. Without it, the first variant's time is its own "
        "plus that of the drafts and first checks that it reuses, and later ones' means nothing",
    )
    add("--plot", type=Path, help="draw the variants named risk-X, once they are labelled")
    args = parser.parse_args()
    documents = read_documents(args.documents)[args.skip :][: args.limit]
    variants = dict(each.split("=", 1) for each in args.variant) or {"verified": "{}"}
    summarizer = Summarizer.load(args.model, precision=args.precision, max_len=args.max_len)
    settings = summarizer.settings.updated(PRESETS["verified"])
    baselines = Baselines(args.folder, documents, words_in(settings.max_len))
    systems: dict[str, Decode] = {
        BEAM: partial(summarizer.summarize, preset="beam"),
        QUOTES: partial(baselines.checked, Verifier(Detector(_RejectsAll(), "none", 0.5), 0.5, 0)),
        GATE: partial(baselines.checked, Verifier(Detector.load(), settings.max_risk, 0)),
    }
    for name, changes in variants.items():
        systems[name] = partial(summarizer.summarize, preset="verified", **json.loads(changes))
    # Loads the detector, which is not to be timed.
    summarizer.summarize([], preset="verified")
    with nullcontext() if args.apart else sharing_work(summarizer):
        runs = run_in_turns(args.folder, documents, systems, PART)
    for name in () if args.apart else variants:
        runs[name].seconds += runs[BEAM].seconds + runs[GATE].seconds
    if args.sheets:
        pairs = ((r.document, r.summary) for run in runs.values() for r in run.records)
        for path in write_sheets(args.folder / "reading", pairs):
            print(f"to be read: {path}")
    labels = read_labels(args.folder / "reading")
    print(tabulate([row(name, runs, labels) for name in runs], "keys", "github"))
    if args.plot:
        plot(runs, labels, args.plot)


if __name__ == "__main__":
    main()
