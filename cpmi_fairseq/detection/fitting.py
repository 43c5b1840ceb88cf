"""Choosing the `xsum` detector's features, and fitting its coefficients to labelled words."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from cpmi_fairseq.detection.features import Columns
from cpmi_fairseq.detection.logistic import Coefficients

FEATURE_COUNT = 16
_RIDGE = 30.0
# Keeps a near-copy of a chosen feature from winning on what little is left of it.
_SELECTION_DAMPING = 0.02
_MCC_SLACK = 0.015
_THRESHOLDS = np.arange(30, 71, 5) / 100


def fit(
    model: str, columns: Columns, labels: np.ndarray, count: int = FEATURE_COUNT
) -> Coefficients:
    names = list(columns)
    x = np.column_stack([columns[name] for name in names])
    mean, spread = x.mean(axis=0), x.std(axis=0) + 1e-9
    x = (x - mean) / spread
    chosen = _select(x, labels, count)
    solved = LogisticRegression(C=1 / _RIDGE, solver="newton-cholesky", tol=1e-8)
    solved.fit(x[:, chosen], labels)
    fitted = solved.predict_proba(x[:, chosen])[:, 1]
    weights = solved.coef_[0] / spread[chosen]
    return Coefficients(
        model,
        best_threshold(fitted, labels),
        round(float(solved.intercept_[0] - weights @ mean[chosen]), 4),
        {names[index]: round(float(w), 4) for index, w in zip(chosen, weights, strict=True)},
    )


def best_threshold(probabilities: np.ndarray, labels: np.ndarray) -> float:
    """The lowest whose MCC is about the best, since a missed error costs more than a flag."""
    scores = np.array([mcc(probabilities >= threshold, labels) for threshold in _THRESHOLDS])
    return float(_THRESHOLDS[scores >= scores.max() - _MCC_SLACK][0])


def mcc(flagged: np.ndarray, labels: np.ndarray) -> float:
    """Matthews' correlation, which is Pearson's on two binary variables."""
    if np.ptp(flagged.astype(int)) == 0 or np.ptp(labels.astype(int)) == 0:
        return 0.0
    return float(np.corrcoef(flagged, labels)[0, 1])


def _select(x: np.ndarray, labels: np.ndarray, count: int) -> list[int]:
    """Forward selection: each step adds the feature that lowers the squared error most."""
    gram, fit_left = x.T @ x / len(x), x.T @ labels / len(x)
    chosen: list[int] = []
    for _ in range(count):
        gains = fit_left**2 / (gram.diagonal() + _SELECTION_DAMPING)
        best = int(gains.argmax())
        if gains[best] < 1e-12:
            break
        chosen.append(best)
        share = gram[best] / gram[best, best]
        fit_left, gram = fit_left - share * fit_left[best], gram - np.outer(share, gram[best])
    return chosen
