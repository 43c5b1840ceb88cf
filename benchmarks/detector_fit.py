"""Refit the default detector's coefficients on the articles with an even id."""

from pathlib import Path

import detector_data as data
import numpy as np

from cpmi_fairseq.metrics.detection import fitting
from cpmi_fairseq.metrics.detection.features import Columns
from cpmi_fairseq.metrics.detection.logistic import DEFAULT_COEFFICIENTS, Coefficients

FOLDS = 5


def cross_validate(examples: list[data.Example], columns: Columns, count: int) -> str:
    """Features and threshold are chosen inside each fold, and an article stays in one fold."""
    labels = data.labels_of(examples)
    folds = np.array([int(example.id) // 2 % FOLDS for example in examples])
    probability, flagged = np.zeros(len(labels)), np.zeros(len(labels), dtype=bool)
    for fold in range(FOLDS):
        held = folds[data.owners_of(examples)] == fold
        rest = {name: values[~held] for name, values in columns.items()}
        coefficients = fitting.fit("", rest, labels[~held], count)
        probability[held] = coefficients.probabilities(columns)[held]
        flagged[held] = probability[held] >= coefficients.threshold
    return (
        f"AUROC {data.auroc(probability, labels):.3f}, MCC {fitting.mcc(flagged, labels):.3f}, "
        f"Spearman {data.spearman(examples, data.mean_support(examples, probability)):.3f}"
    )


def main() -> None:
    parser = data.parser_for(__doc__)
    parser.add_argument("-o", "--output", type=Path, default=DEFAULT_COEFFICIENTS)
    parser.add_argument("--model", default=Coefficients.read(DEFAULT_COEFFICIENTS).model)
    parser.add_argument("--features", type=int, default=fitting.FEATURE_COUNT)
    args = parser.parse_args()
    examples = data.read_examples(args.data, data.EVEN)
    columns = data.FeatureCache(args.model, args.precision, args.cache).columns(examples)
    print(f"{FOLDS}-fold cross-validation: {cross_validate(examples, columns, args.features)}")
    fitting.fit(args.model, columns, data.labels_of(examples), args.features).write(args.output)
    print(f"wrote {args.output}")


if __name__ == "__main__":
    main()
