"""Score the default detector against the human labels of the articles with an odd id."""

import dataclasses
import re
from collections import Counter
from collections.abc import Callable

import detector_data as data
import numpy as np
from detector_swaps import swapped

from cpmi_fairseq.detection.fitting import mcc
from cpmi_fairseq.detection.logistic import DEFAULT_COEFFICIENTS, Coefficients
from cpmi_fairseq.text.names import names, unsupported_names

RESAMPLES = 200
LETTERS = re.compile(r"[^\W\d_]+")


def with_error(examples: list[data.Example], figure: Callable[[np.ndarray], float]) -> str:
    """`figure` of a list of example indices, and its standard error over resampled articles."""
    value = figure(np.arange(len(examples)))
    if np.isnan(value):
        return "-"
    ids = np.array([example.id for example in examples])
    articles = [np.flatnonzero(ids == id_) for id_ in np.unique(ids)]
    draws = np.random.default_rng(0).integers(len(articles), size=(RESAMPLES, len(articles)))
    error = np.std([figure(np.concatenate([articles[i] for i in draw])) for draw in draws])
    return f"{value:.3f} ± {error:.3f}"


def print_row(name: str, examples: list[data.Example], doubts: np.ndarray, cut: float) -> None:
    labels, owners = data.labels_of(examples), data.owners_of(examples)
    places = [np.flatnonzero(owners == index) for index in range(len(examples))]

    def over_words(figure: Callable[..., float], scores: np.ndarray) -> str:
        def of(picked: np.ndarray) -> float:
            words = np.concatenate([places[index] for index in picked])
            return figure(scores[words], labels[words])

        return with_error(examples, of)

    def over_summaries(scores: np.ndarray) -> str:
        support = data.mean_support(examples, scores)
        return with_error(
            examples, lambda picked: data.spearman([examples[i] for i in picked], support[picked])
        )

    cells = [over_words(data.auroc, doubts), over_words(mcc, doubts >= cut)]
    cells += [over_summaries(doubts), over_summaries(doubts >= cut)]
    cells += [f"{(doubts >= cut).mean():.0%}", f"{labels.mean():.0%}"]
    print(f"| {name} | {' | '.join(cells)} |")


def recased(examples: list[data.Example]) -> list[data.Example]:
    """Each word in the spelling that is commonest inside the articles' sentences."""
    texts = {text for example in examples for text in (example.document, example.reference)}
    inner = (re.findall(r"(?<=[a-z,] )[^\W\d_]+", text) for text in sorted(texts))
    counts = Counter(word for words in inner for word in words)
    spelling = {word.lower(): word for word, _ in reversed(counts.most_common())}

    def recase(word: str) -> str:
        return LETTERS.sub(lambda match: spelling.get(match[0], match[0]), word)

    return [dataclasses.replace(each, words=list(map(recase, each.words))) for each in examples]


def print_names(name: str, examples: list[data.Example], doubts: np.ndarray) -> None:
    is_name, absent = [], []
    for example in examples:
        lacking = set(unsupported_names(example.document, example.summary))
        for place, word in enumerate(example.words):
            found = names(f"and {word}" if place else word)
            is_name.append(bool(found))
            absent.append(not lacking.isdisjoint(found))
    labels, owners, looked_up = data.labels_of(examples), data.owners_of(examples), np.array(absent)
    places = [np.flatnonzero((owners == index) & is_name) for index in range(len(examples))]

    def auroc(scores: np.ndarray, picked: np.ndarray) -> float:
        words = np.concatenate([places[index] for index in picked])
        return data.auroc(scores[words], labels[words])

    cells = [
        with_error(examples, lambda picked: auroc(doubts, picked)),
        with_error(examples, lambda picked: auroc(looked_up, picked)),
        with_error(examples, lambda picked: auroc(doubts, picked) - auroc(looked_up, picked)),
    ]
    print(f"| {name} | {sum(is_name):,} | {' | '.join(cells)} |")


def main() -> None:
    args = data.parser_for(__doc__).parse_args()
    coefficients = Coefficients.read(DEFAULT_COEFFICIENTS)
    cache = data.FeatureCache(coefficients.model, args.precision, args.cache)
    examples = data.read_examples(args.data, data.ODD)
    columns = cache.columns(examples)
    doubts = coefficients.probabilities(columns)
    systems = np.array([example.system for example in examples])[data.owners_of(examples)]

    print(f"{len(examples):,} summaries, {len(doubts):,} words\n")
    print("| System | AUROC | MCC | Spearman | Spearman of flags | Flagged | Labelled |")
    for system in data.SYSTEMS:
        own = [example for example in examples if example.system == system]
        print_row(system, own, doubts[systems == system], coefficients.threshold)
    print_row("All", examples, doubts, coefficients.threshold)
    print_row("Word not in the source", examples, columns["missing_word"], 0.5)

    swaps = swapped(examples)
    swap_doubts = coefficients.probabilities(cache.columns(swaps))
    caught = (swap_doubts >= coefficients.threshold)[data.labels_of(swaps)]
    print(f"\n{caught.sum()} of {len(swaps)} swapped names flagged")

    print("\n| Names and numbers in | Words | Detector | Look-up | Difference |")
    references = [example.as_written() for example in examples if example.system == "Gold"]
    print_names(
        "cased references", references, coefficients.probabilities(cache.columns(references))
    )
    print_names("all summaries, recased", recased(examples), doubts)
    print_names("copied sentences with a swap", swaps, swap_doubts)


if __name__ == "__main__":
    main()
