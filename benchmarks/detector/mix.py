"""Weigh a tier's probe against its model's own head, and compare the mix with the probe alone."""

import argparse
import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks.detector import sets, training
from benchmarks.detector.cache import CachedReader, add_cache_options
from benchmarks.detector.figures import balanced_accuracy
from benchmarks.detector.fit import observed
from benchmarks.detector.training import Example
from cpmi_fairseq.detection.probe import TIERS, Probe, Weights, logits, sigmoid
from cpmi_fairseq.detection.signals import Observer

THRESHOLDS = (0.3, 0.45)
# A missed fault costs more than a false alarm. At this weight the thresholds above, of `verified`
# and of the detector, are about as strict as for the probe alone.
FAULT_WEIGHT = 1.5


def fit_mix(probe: Probe, examples: Sequence[Example]) -> Weights:
    columns = training.joined([probe.mixed_features(each.seen) for each in examples])
    solved = LogisticRegression(C=10, class_weight={True: FAULT_WEIGHT}).fit(
        np.column_stack(list(columns.values())),
        [each.sentence.is_faulty for each in examples],
        sample_weight=[each.sentence.weight for each in examples],
    )
    weights = zip([*columns, "intercept"], [*solved.coef_[0], *solved.intercept_], strict=True)
    return {name: round(float(weight), training.DIGITS) for name, weight in weights}


def held_out_risks(probe: Probe, examples: Sequence[Example]) -> np.ndarray:
    """Each example's risk under a mix that was fitted without its document."""
    folds = range(training.FOLDS)
    mixes = [fit_mix(probe, [each for each in examples if each.fold != fold]) for fold in folds]
    found = (logits(mixes[each.fold], probe.mixed_features(each.seen)) for each in examples)
    return sigmoid(np.concatenate(list(found)))


def print_row(name: str, risks: np.ndarray, threshold: float, examples: Sequence[Example]) -> None:
    genres = np.array([each.genre for each in examples])
    faulty, cells, accuracies = np.array([each.sentence.is_faulty for each in examples]), [], []
    for genre in dict.fromkeys(genres):
        labels, own = faulty[genres == genre], risks[genres == genre]
        flagged = own >= threshold
        accuracies.append(balanced_accuracy(labels, flagged))
        shares = f"{flagged[labels].mean():.0%}; {flagged[~labels].mean():.0%}"
        cells.append(f"{genre} ({len(own)}): {roc_auc_score(labels, own):.2f}, {shares}")
    print(f"| {name} at {threshold} | {' | '.join(cells)} | {np.mean(accuracies):.3f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds human-labels, xsum-faith and xsum-sample")
    parser.add_argument("tier", choices=TIERS)
    parser.add_argument("-o", "--output", type=Path, help="default: over the shipped weights")
    add_cache_options(parser)
    args = parser.parse_args()
    probe = Probe.read(TIERS[args.tier])
    observe = Observer(CachedReader(probe, args.precision, args.cache))
    examples = list(observed(sets.mixing_sentences(args.data), observe))
    print("Cells: AUROC, faults caught; true sentences rejected. Last: mean balanced accuracy.")
    alone = np.concatenate([probe.mixed_features(each.seen)["probe"] for each in examples])
    risks = held_out_risks(probe, examples)
    for threshold in THRESHOLDS:
        print_row("The probe", sigmoid(alone), threshold, examples)
        print_row("The mix", risks, threshold, examples)
    fitted = dataclasses.replace(probe, mix=fit_mix(probe, examples), threshold=THRESHOLDS[-1])
    fitted.write(args.output or TIERS[args.tier])


if __name__ == "__main__":
    main()
