"""The figures that a detector is held to, and their standard errors."""

from collections.abc import Callable, Sequence

import numpy as np

RESAMPLES = 300
BINS = 10


def balanced_accuracy(faulty: np.ndarray, flagged: np.ndarray) -> float:
    return float(flagged[faulty].mean() + (~flagged[~faulty]).mean()) / 2


def mean_balanced_accuracy(faulty: np.ndarray, flagged: np.ndarray, genres: np.ndarray) -> float:
    """The mean over the genres that have both labels."""
    groups = (genres == genre for genre in set(genres))
    mixed = (own for own in groups if len(set(faulty[own])) > 1)
    return float(np.mean([balanced_accuracy(faulty[own], flagged[own]) for own in mixed]))


def calibration_error(faulty: np.ndarray, risks: np.ndarray) -> float:
    """The mean gap between risk and the share at fault, over bins of equal width."""
    bins = np.minimum(risks * BINS, BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, risks - faulty)).sum() / len(risks))


def f1(faulty: np.ndarray, flagged: np.ndarray) -> float:
    return float(2 * (faulty & flagged).sum() / (faulty.sum() + flagged.sum()))


def with_error(figure: Callable[..., float], rows: Sequence[tuple]) -> str:
    """`figure` of the rows' columns after the first, which is the document that is resampled."""
    documents, *columns = zip(*rows, strict=True)
    arrays = [np.array(column) for column in columns]
    places: dict[str, list[int]] = {}
    for place, document in enumerate(documents):
        places.setdefault(document, []).append(place)
    groups = list(places.values())
    draws = np.random.default_rng(0).integers(len(groups), size=(RESAMPLES, len(groups)))
    samples = (np.concatenate([groups[index] for index in draw]) for draw in draws)
    error = np.std([figure(*(array[sample] for array in arrays)) for sample in samples])
    return f"{figure(*arrays):.3f} ± {error:.3f}"
