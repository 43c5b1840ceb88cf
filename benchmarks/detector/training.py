"""Fitting a probe to labelled sentences, without letting it learn how faulty each genre is."""

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from benchmarks.detector.sets import Sentence
from cpmi_fairseq.detection.features import Columns
from cpmi_fairseq.detection.probe import Weights, logits, sigmoid
from cpmi_fairseq.detection.signals import Observation

FOLDS = 5
# In units of the states' mean variance.
CLAIM_RIDGE, WORD_RIDGE = 5, 3
CLAIM_FEATURES = (
    *("claim_direction.mean", "claim_direction.worst", "word_direction.mean"),
    *("word_direction.worst", "missing_name.worst", "missing_number.worst", "missing_stem.mean"),
    *("rare_and_missing.worst", "paraphrase_gap.worst", "name_gap.worst", "length"),
)
# In the other sets, sampling or a script decided how many sentences are faulty.
NATURAL = ("ragtruth", "defacto", "dialogue", "maynez")
DIGITS = 5


class Example(NamedTuple):
    """`is_evidence` has a label for each passage that was read, if the raters gave evidence."""

    sentence: Sentence
    seen: Observation
    is_evidence: np.ndarray | None = None

    @property
    def genre(self) -> str:
        return self.sentence.summary.genre

    @property
    def fold(self) -> int:
        return zlib.crc32(self.sentence.summary.document.encode()) % FOLDS


def fit_directions(examples: Sequence[Example]) -> Columns:
    """The directions in the model's states along which faulty claims, and faulty words, lie."""
    marked = [each for each in examples if each.sentence.summary.marks_words]
    return {
        "claim_direction": _ridge(
            np.stack([each.seen.reading.states.mean(axis=0) for each in examples]),
            [each.sentence.is_faulty for each in examples],
            np.array([each.genre for each in examples]),
            CLAIM_RIDGE,
        ),
        "word_direction": _ridge(
            np.concatenate([each.seen.reading.states for each in marked]),
            np.concatenate([each.sentence.word_labels for each in marked]),
            np.concatenate([[each.genre] * len(each.seen.reading.states) for each in marked]),
            WORD_RIDGE,
        ),
    }


def cross_fitted(examples: Sequence[Example]) -> list[Example]:
    """Each example along directions that were fitted without its document, as new text is."""
    directions = [
        fit_directions([each for each in examples if each.fold != fold]) for fold in range(FOLDS)
    ]
    return [each._replace(seen=each.seen.along(directions[each.fold])) for each in examples]


def fit_claims(examples: Sequence[Example]) -> Weights:
    """Each genre has an intercept while fitting, and one calibration then replaces them all.

    It is told whether the source is a conversation, where faults leave weaker signals.
    """
    every = joined([each.seen.claim_features() for each in examples])
    columns = {name: every[name] for name in CLAIM_FEATURES}
    labels = np.array([each.sentence.is_faulty for each in examples])
    weights = _logistic(columns, labels, 0.03, genres=np.array([each.genre for each in examples]))
    counts = np.array([each.sentence.weight * (each.genre in NATURAL) for each in examples])
    scores = np.column_stack([logits(weights, columns), every["conversation.mean"]])
    platt = LogisticRegression(C=100).fit(scores, labels, sample_weight=counts)
    scaled = {name: weight * platt.coef_[0, 0] for name, weight in weights.items()}
    scaled["intercept"] += platt.intercept_[0]
    return _rounded(scaled | {"conversation.mean": platt.coef_[0, 1]})


def risks(weights: Weights, examples: Sequence[Example]) -> np.ndarray:
    return sigmoid(logits(weights, joined([each.seen.claim_features() for each in examples])))


def fit_words(examples: Sequence[Example]) -> Weights:
    faulty = [e for e in examples if e.sentence.is_faulty and e.sentence.summary.marks_words]
    columns = joined([each.seen.word_features() for each in faulty])
    labels = np.concatenate([each.sentence.word_labels for each in faulty])
    return _rounded(_logistic(columns, labels, 0.003))


def fit_passages(examples: Sequence[Example]) -> Weights:
    """On pairs of a passage that the raters chose and one of the same premise that they did not."""
    gaps = []
    for each in examples:
        if each.is_evidence is not None:
            x = np.column_stack(list(each.seen.passage_features.values()))
            gaps += [chosen - x[~each.is_evidence] for chosen in x[each.is_evidence]]
    if not gaps:
        return {}
    x = np.concatenate(gaps)
    columns = dict(zip(examples[0].seen.passage_features, np.concatenate([x, -x]).T, strict=True))
    return _rounded(_logistic(columns, np.repeat([True, False], len(x)), 0.03))


def joined(parts: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _ridge(x: np.ndarray, labels: Sequence[bool], genres: np.ndarray, ridge: float) -> np.ndarray:
    y = np.array(labels, dtype=np.float32)
    for genre in set(genres):
        x[genres == genre] -= x[genres == genre].mean(axis=0)
        y[genres == genre] -= y[genres == genre].mean()
    alpha = ridge * np.einsum("ij,ij->j", x, x).mean()
    return Ridge(alpha, fit_intercept=False, solver="cholesky", copy_X=False).fit(x, y).coef_


def _logistic(
    columns: Columns, labels: np.ndarray, strength: float, genres: np.ndarray | None = None
) -> Weights:
    x = np.column_stack(list(columns.values()))
    mean, spread = x.mean(axis=0), x.std(axis=0) + 1e-6
    # Large, so that the penalty leaves the genres' intercepts free.
    own = [] if genres is None else [10.0 * (genres == genre) for genre in sorted(set(genres))]
    design = np.column_stack([(x - mean) / spread, *own])
    solved = LogisticRegression(C=strength, solver="newton-cholesky").fit(design, labels)
    weights = solved.coef_[0, : len(columns)] / spread
    intercept = solved.intercept_[0] - weights @ mean
    return dict(zip(columns, weights, strict=True)) | {"intercept": intercept}


def _rounded(weights: Weights) -> Weights:
    return {name: round(float(weight), DIGITS) for name, weight in weights.items()}
