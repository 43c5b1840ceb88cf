"""Score a detector against people's labels in the test files."""

import argparse
import random
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score
from tqdm import tqdm

from benchmarks.detector import figures, sets
from benchmarks.detector.cache import CachedReader, add_cache_options
from benchmarks.detector.sets import Summary
from cpmi_fairseq import Detector
from cpmi_fairseq.detection.probe import TIERS, Probe
from cpmi_fairseq.detection.probe_scorer import ProbeScorer
from cpmi_fairseq.detection.verdict import Verdict
from cpmi_fairseq.text.segments import WORD, claims

Checked = list[tuple[Summary, Verdict]]


def load(name: str, precision: str, cache: Path) -> Detector:
    if name not in TIERS:
        return Detector.load(name, precision=precision)
    probe = Probe.read(TIERS[name])
    exact = partial(CachedReader, probe, "fp32", cache)
    scorer = ProbeScorer(CachedReader(probe, precision, cache), probe, exact)
    return Detector(scorer, f"{name}|weights:{probe.digest}|precision:{precision}", probe.threshold)


def sentence_rows(checked: Checked) -> list[tuple]:
    return [
        (summary.document, summary.is_faulty(sentence.start, sentence.end), sentence.risk)
        for summary, verdict in checked
        for sentence in verdict.sentences
    ]


def word_rows(checked: Checked, field: str) -> list[tuple]:
    return [
        (summary.document, summary.is_faulty(*word.span()), value)
        for summary, verdict in checked
        if summary.marks_words
        for word, value in zip(WORD.finditer(summary.text), getattr(verdict, field), strict=True)
    ]


def print_figures(checked: Checked) -> None:
    verdicts = [(each.document, not each.faithful, not found.supported) for each, found in checked]
    cited = [
        (each.document, any(figures.is_evidence(span.text, each.evidence) for span in first))
        for each, found in checked
        if each.evidence and (first := found.sentences[0].evidence)
    ]
    table = {
        "sentence AUROC": (roc_auc_score, sentence_rows(checked)),
        "calibration error": (figures.calibration_error, sentence_rows(checked)),
        "balanced accuracy": (figures.balanced_accuracy, verdicts),
        "unfaithful rejected": (lambda faulty, flagged: flagged[faulty].mean(), verdicts),
        "faithful rejected": (lambda faulty, flagged: flagged[~faulty].mean(), verdicts),
        "evidence in three": (np.mean, cited),
    }
    if any(each.marks_words and each.spans for each, _ in checked):
        table["word AUROC"] = roc_auc_score, word_rows(checked, "probability")
        table["word F1"] = figures.f1, word_rows(checked, "flagged")
    for name, (figure, rows) in table.items():
        if rows:
            print(f"  {name}: {figures.with_error(figure, rows)} ({len(rows):,})", flush=True)


def print_copies(detector: Detector, documents: set[str]) -> None:
    accepted = [
        detector.check_sentence(document, sentence.text).supported
        for document in documents
        for sentence in claims(document)
    ]
    print(f"copied sentences accepted: {sum(accepted):,} of {len(accepted):,}")


def sample(summaries: list[Summary], limit: int | None) -> list[Summary]:
    return random.Random(0).sample(summaries, len(summaries))[:limit]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds human-labels and xsum-faith")
    parser.add_argument("detector", nargs="?", default="accurate")
    parser.add_argument(
        "--limit", nargs="+", default=[], metavar="GENRE=N", help="a seeded sample of that file"
    )
    add_cache_options(parser)
    args = parser.parse_args()
    detector = load(args.detector, args.precision, args.cache)
    print(detector.signature)
    limits = {genre: int(n) for genre, n in (each.split("=") for each in args.limit)}
    every: Checked = []
    for genre, summaries in sets.test_sets(args.data).items():
        todo = tqdm(sample(summaries, limits.get(genre)), genre, leave=False, disable=None)
        checked = [(each, detector.check(each.document, each.text)) for each in todo]
        print(genre)
        print_figures(checked)
        every += checked
    pooled = figures.with_error(figures.calibration_error, sentence_rows(every))
    print(f"calibration error over all sentences: {pooled}")
    if args.detector in TIERS:
        print_copies(detector, {each.document for each, _ in every})


if __name__ == "__main__":
    main()
