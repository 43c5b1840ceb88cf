"""Refit the `xsum` detector on the articles with an even id. It was fitted in bf16."""

import dataclasses
from pathlib import Path

import detector_data as data
from detector_swaps import swapped

from cpmi_fairseq.detection import fitting
from cpmi_fairseq.detection.logistic import DEFAULT_COEFFICIENTS, Coefficients

# On the even ids, this weight trades 0.014 of AUROC on human labels for 0.10 on swapped names.
SWAP_REPEATS = 5


def main() -> None:
    parser = data.parser_for(__doc__)
    parser.add_argument("-o", "--output", type=Path, default=DEFAULT_COEFFICIENTS)
    parser.add_argument("--model", default=Coefficients.read(DEFAULT_COEFFICIENTS).model)
    parser.add_argument("--features", type=int, default=fitting.FEATURE_COUNT)
    args = parser.parse_args()
    cache = data.FeatureCache(args.model, args.precision, args.cache)
    human = data.read_examples(args.data, data.EVEN)
    examples = human + swapped(human) * SWAP_REPEATS
    fitted = fitting.fit(
        args.model, cache.columns(examples), data.labels_of(examples), args.features
    )
    doubts = fitted.probabilities(cache.columns(human))
    threshold = fitting.best_threshold(doubts, data.labels_of(human))
    dataclasses.replace(fitted, threshold=threshold).write(args.output)
    print(f"wrote {args.output}")


if __name__ == "__main__":
    main()
