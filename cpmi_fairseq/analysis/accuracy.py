"""How well a detector agrees with labels that say which summaries are faithful."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.detection.detector import source_digest
from cpmi_fairseq.detection.reviews import Review
from cpmi_fairseq.files.documents import DocumentFile
from cpmi_fairseq.files.layouts import TABLE_LAYOUTS, layout_of
from cpmi_fairseq.files.rows import read_rows

_SPELLINGS = {
    **dict.fromkeys(("true", "yes", "1", "1.0"), True),
    **dict.fromkeys(("false", "no", "0", "0.0"), False),
}
_FOLDS = 5
# A smaller gain in balanced accuracy is within the noise of a few hundred labels.
_LEAST_GAIN = 0.02
# With fewer labels of either kind, a rate is uncertain by about 20 points.
_ENOUGH_OF_A_KIND = 20


def read_labels(documents: DocumentFile, reviews: Mapping[int, Review]) -> dict[int, bool]:
    """Whether each summary is faithful, by its place in the table. Blank cells are left out.

    A review's mark is a label too, while the source is the one that the reviewer read.
    """
    layout = documents.layout or layout_of(documents.path)
    if documents.path.is_dir() or layout not in TABLE_LAYOUTS:
        return {}
    rows = read_rows(documents.path, documents.name, layout, documents.columns, "document")
    labels = {}
    for index, document in enumerate(documents if reviews else ()):
        review = reviews.get(index)
        if review and review.faithful is not None and review.source == source_digest(document):
            labels[index] = review.faithful
    for index, (place, row) in enumerate(rows):
        value = row.get("faithful")
        if spelling := "" if value is None else str(value).strip().lower():
            if spelling not in _SPELLINGS:
                raise CpmiError(f'{place}: "faithful" is {spelling[:40]!r}, not true or false')
            labels[index] = _SPELLINGS[spelling]
    return labels


def accuracy_report(
    risks: Sequence[float], faithful: Sequence[bool], threshold: float
) -> Iterator[str]:
    """Lines for people. A summary is flagged if its risk reaches `threshold`."""
    risk, wrong = np.array(risks, dtype=float), ~np.array(faithful, dtype=bool)
    flagged = risk >= threshold
    fewest = min(wrong.sum(), (~wrong).sum())
    balanced = f", balanced accuracy {_balanced(flagged, wrong):.1%}" if fewest else ""
    yield (
        f'Against the {len(risk):,} labels under "faithful", at threshold {threshold:g}: '
        f"accuracy {np.mean(flagged == wrong):.1%}{balanced}"
    )
    yield f"  {_counts(flagged, wrong)}"
    if not fewest:
        yield "No threshold is suggested: that needs both faithful and unfaithful summaries."
        return
    best = best_threshold(risk, wrong, threshold)
    if best == threshold:
        yield f"Suggested threshold: keep {threshold:g}. No other does better on these labels."
    else:
        yield (
            f"Suggested threshold: --threshold {best:g}, "
            f"with balanced accuracy {_balanced(risk >= best, wrong):.1%} on these labels"
        )
        yield f"  {_counts(risk >= best, wrong)}"
        if fewest >= _FOLDS:
            held_out = _balanced(_held_out_flags(risk, wrong, threshold), wrong)
            is_better = held_out >= _balanced(flagged, wrong) + _LEAST_GAIN
            advice = "" if is_better else f": no clear gain, so you may keep {threshold:g}"
            yield f"  expect about {held_out:.1%} on new summaries (cross-validated){advice}"
    if fewest < _ENOUGH_OF_A_KIND:
        yield f"These figures are rough: label at least {_ENOUGH_OF_A_KIND} summaries of each kind."


def best_threshold(risk: np.ndarray, wrong: np.ndarray, present: float) -> float:
    """The threshold with the best balanced accuracy; of several, the nearest to `present`."""
    levels = np.unique(risk).tolist()
    candidates = np.array([present, *map(_between, levels, levels[1:])])
    missed, passed = (np.searchsorted(np.sort(risk[kind]), candidates) for kind in (wrong, ~wrong))
    # Balanced accuracy, scaled to whole numbers so that ties are exact.
    merit = passed * wrong.sum() - missed * (~wrong).sum()
    tied = candidates[merit == merit.max()]
    return float(tied[np.abs(tied - present).argmin()])


def _between(low: float, high: float) -> float:
    """A number near their middle that is short to type."""
    middle = (low + high) / 2
    return next((x for digits in range(2, 7) if low < (x := round(middle, digits)) < high), middle)


def _held_out_flags(risk: np.ndarray, wrong: np.ndarray, present: float) -> np.ndarray:
    """Each summary is flagged by a threshold that was chosen without it."""
    fold = np.empty(len(risk), dtype=int)
    fold[np.argsort(wrong, kind="stable")] = np.arange(len(risk)) % _FOLDS
    thresholds = [best_threshold(risk[fold != n], wrong[fold != n], present) for n in range(_FOLDS)]
    return risk >= np.array(thresholds)[fold]


def _balanced(flagged: np.ndarray, wrong: np.ndarray) -> float:
    return float(flagged[wrong].mean() + 1 - flagged[~wrong].mean()) / 2


def _counts(flagged: np.ndarray, wrong: np.ndarray) -> str:
    return (
        f"flags {flagged[wrong].sum():,} of {wrong.sum():,} unfaithful summaries, "
        f"and {flagged[~wrong].sum():,} of {(~wrong).sum():,} faithful ones"
    )
