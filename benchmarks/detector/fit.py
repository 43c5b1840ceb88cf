"""Fit a tier's probe, and say how each genre fares when the fit leaves it out. Then run `mix`."""

import argparse
import dataclasses
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score
from tqdm import tqdm

from benchmarks.detector import sets, training
from benchmarks.detector.cache import CachedReader, add_cache_options
from benchmarks.detector.figures import balanced_accuracy, is_evidence
from benchmarks.detector.sets import Sentence
from benchmarks.detector.training import Example
from cpmi_fairseq.detection.claims import make_claim
from cpmi_fairseq.detection.probe import TIERS, Probe, sigmoid
from cpmi_fairseq.detection.signals import Observer
from cpmi_fairseq.detection.source import Source

# The threshold is the lowest whose mean balanced accuracy on these genres' summaries is within
# SLACK of the best, since a missed fault costs more than a false alarm.
JUDGED = ("ragtruth", "defacto", "dialogue")
SLACK = 0.01
THRESHOLDS = np.arange(20, 61, 5) / 100


def observed(sentences: Sequence[Sentence], observe: Observer) -> Iterator[Example]:
    prepared = cache(Source)
    for sentence in tqdm(sentences, leave=False, disable=None):
        source, evidence = prepared(sentence.summary.document), sentence.summary.evidence
        claim = make_claim(source, sentence.segment.text, sentence.earlier)
        if len(claim.pieces()) == 1 and not claim.copied:
            seen = observe(claim)
            chosen = [is_evidence(source.passages[index].plain, evidence) for index in seen.premise]
            yield Example(sentence, seen, np.array(chosen) if evidence else None)


def fit(tier: str, examples: Sequence[Example]) -> tuple[Probe, np.ndarray]:
    """The probe, and each example's risk along directions that were fitted without it."""
    unseen = training.cross_fitted(examples)
    claim = training.fit_claims(unseen)
    risks = training.risks(claim, unseen)
    directions = {
        name: [float(f"{value:.4g}") for value in vector]
        for name, vector in training.fit_directions(examples).items()
    }
    threshold = best_threshold(examples, risks)
    words, passages = training.fit_words(unseen), training.fit_passages(unseen)
    # The model, its commit and its layer stay those of the shipped weights.
    fitted = {"directions": directions, "claim": claim, "word": words, "passage": passages}
    return dataclasses.replace(Probe.read(TIERS[tier]), threshold=threshold, **fitted), risks


def best_threshold(examples: Sequence[Example], risks: np.ndarray) -> float:
    genres = [genre for genre in JUDGED if any(each.genre == genre for each in examples)]
    quality = np.mean(
        [[accuracy(examples, risks, genre, cut) for cut in THRESHOLDS] for genre in genres], axis=0
    )
    return float(THRESHOLDS[quality >= quality.max() - SLACK][0])


def accuracy(examples: Sequence[Example], risks: np.ndarray, genre: str, cut: float) -> float:
    worst: dict[sets.Summary, float] = {}
    for each, risk in zip(examples, risks, strict=True):
        if each.genre == genre:
            worst[each.sentence.summary] = max(risk, worst.get(each.sentence.summary, 0))
    faulty = np.array([not summary.faithful for summary in worst])
    return balanced_accuracy(faulty, np.array(list(worst.values())) >= cut)


def print_left_out(tier: str, examples: Sequence[Example], probe: Probe, risks: np.ndarray) -> None:
    print("| Genre | Sentences | AUROC | left out | Balanced accuracy | left out |")
    for genre in dict.fromkeys(each.genre for each in examples):
        own = [each for each in examples if each.genre == genre]
        other, _ = fit(tier, [each for each in examples if each.genre != genre])
        within = risks[[each.genre == genre for each in examples]]
        without = np.array([sigmoid(other.mixed_features(each.seen)["probe"])[0] for each in own])
        labels = [each.sentence.is_faulty for each in own]
        cells = [roc_auc_score(labels, within), roc_auc_score(labels, without)]
        cells += [accuracy(own, within, genre, probe.threshold)]
        cells += [accuracy(own, without, genre, other.threshold)]
        print(f"| {genre} | {len(own)} | {' | '.join(f'{cell:.3f}' for cell in cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds human-labels, xsum-faith and xsum-sample")
    parser.add_argument("tier", choices=TIERS)
    parser.add_argument("-o", "--output", type=Path, help="default: over the shipped weights")
    parser.add_argument("--leave-out", action="store_true", help="also refit without each genre")
    parser.add_argument("--share", type=float, default=1, help="fit on this share of summaries")
    add_cache_options(parser)
    args = parser.parse_args()
    observe = Observer(CachedReader(Probe.read(TIERS[args.tier]), args.precision, args.cache))
    sentences = sets.fitting_sentences(args.data)
    examples = list(observed([s for s in sentences if s.summary.draw < args.share], observe))
    probe, risks = fit(args.tier, examples)
    probe.write(args.output or TIERS[args.tier])
    print(f"fitted on {len(examples):,} sentences; threshold {probe.threshold}")
    if args.leave_out:
        print_left_out(args.tier, examples, probe, risks)


if __name__ == "__main__":
    main()
