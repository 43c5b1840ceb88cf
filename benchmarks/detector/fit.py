"""Train a tier's adapters, and give their figures on the sentences that are held out.

Run it first with --read in one process for each core, which fills the cache side by side.
"""

import argparse
import dataclasses
import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from tqdm import tqdm

from benchmarks.detector import sets
from benchmarks.detector.cache import CachedReader
from benchmarks.detector.examples import examples_of
from benchmarks.detector.figures import balanced_accuracy
from benchmarks.detector.training import LEARNING_RATE, Seen, Trainer
from cpmi_fairseq.checkpoints.cache import cache_root
from cpmi_fairseq.detection.entailment_model import EntailmentModel
from cpmi_fairseq.detection.reading import Reader
from cpmi_fairseq.detection.signals import Observer
from cpmi_fairseq.detection.weights import TIERS, Weights

SHORT_REPEATS = 4


def fit_passages(examples: Sequence[Seen]) -> dict[str, float]:
    """On pairs of a passage that the labels cite and one of the same premise that they do not."""
    gaps = []
    for each in examples:
        x, cited = np.column_stack([*each.passage_signals.values()]), np.array(each.example.cited)
        gaps += [chosen - x[~cited] for chosen in x[cited]]
    x = np.concatenate(gaps)
    spread = np.sqrt(np.square(x).mean(axis=0))
    solved = LogisticRegression(C=0.03, fit_intercept=False)
    solved.fit(np.concatenate([x, -x]) / spread, np.repeat([True, False], len(x)))
    weights = zip(examples[0].passage_signals, solved.coef_[0] / spread, strict=True)
    return {name: round(float(weight), 5) for name, weight in weights}


def print_figures(examples: Sequence[Seen], risks: np.ndarray, threshold: float) -> None:
    genres = np.array([each.example.genre for each in examples])
    faulty = np.array([each.example.is_faulty for each in examples])
    print("| Held out | Sentences | True rejected | Faults caught | Balanced accuracy | AUROC |")
    for genre in dict.fromkeys(genres):
        labels, own = faulty[genres == genre], risks[genres == genre]
        flagged = own >= threshold
        if labels.all():
            continue
        cells = [genre, len(own), f"{flagged[~labels].mean():.0%}"]
        if labels.any():
            cells += [f"{flagged[labels].mean():.0%}", f"{balanced_accuracy(labels, flagged):.3f}"]
            cells += [f"{roc_auc_score(labels, own):.3f}"]
        print("|", *(f"{cell} |" for cell in cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds human-labels, xsum-faith and xsum-sample")
    parser.add_argument("tier", choices=TIERS)
    parser.add_argument("-o", "--output", type=Path, help="default: over the shipped weights")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--share", type=float, default=1.0, help="of the documents, to save time")
    parser.add_argument("--go-on", action="store_true", help="from the shipped weights, gently")
    parser.add_argument("--read", nargs=2, type=int, metavar=("K", "N"), help="every Nth from K")
    parser.add_argument("--cache", type=Path, default=cache_root() / "detector-readings")
    args = parser.parse_args()
    # The model, its commit, the layers and the threshold stay those of the shipped weights.
    weights = Weights.read(TIERS[args.tier])
    model = EntailmentModel(weights.model, weights.revision, torch.device("cpu"))
    reader = Reader(model, weights.layers, "int8")
    cached = CachedReader(reader, args.cache / args.tier)
    observe, sentences = Observer(cached), sets.fitting_sentences(args.data)
    sentences = [s for s in sentences if random.Random(s.summary.document).random() < args.share]
    if args.go_on:
        sentences += SHORT_REPEATS * sets.short_sentences()
    if args.read:
        sentences = sentences[args.read[0] :: args.read[1]]
    examples = examples_of(tqdm(sentences, leave=False, disable=None))
    seen = [Seen(each, *observe(each.setting)[2:]) for each in examples]
    if args.read:
        return
    held_out = [each for each in seen if sets.is_held_out(each.example.sentence.summary)]
    training = [each for each in seen if not sets.is_held_out(each.example.sentence.summary)]
    print(f"{len(training):,} sentences to train on, and {len(held_out):,} held out", flush=True)
    weights = dataclasses.replace(weights, passage=fit_passages(training))
    trainer = Trainer(model.checkpoint, reader.upper, cached.read)
    if args.go_on:
        trainer.adapters.load_state_dict(weights.tensors)
    rate = LEARNING_RATE / 3 if args.go_on else LEARNING_RATE
    for epoch, loss in enumerate(trainer.epochs(training, args.epochs, rate), start=1):
        print(f"epoch {epoch}: loss {loss:.3f}")
        trained = dataclasses.replace(weights, tensors=trainer.adapters.state_dict())
        trained.write(args.output or TIERS[args.tier])
        risks = np.array([float(each.risk.sigmoid()) for each in trainer.logits(held_out)])
        print_figures(held_out, risks, weights.threshold)


if __name__ == "__main__":
    main()
