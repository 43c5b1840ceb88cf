"""Score a consistency judge against the human labels of the articles with an odd id."""

import time

import detector_data as data
import numpy as np
from tqdm import tqdm

from cpmi_fairseq.detection.judge import DEFAULT_JUDGE, THRESHOLD, Judge


def main() -> None:
    parser = data.parser_for(__doc__)
    parser.add_argument("--judge", default=DEFAULT_JUDGE)
    parser.add_argument("--articles", type=int, help="only the first so many")
    args = parser.parse_args()
    systems = [name for name, alias in data.SYSTEMS.items() if alias]
    # One summary an article, the systems in turn: it says more than several of one article.
    everything = data.read_examples(args.data, data.ODD)
    turn = {id_: n for n, id_ in enumerate(dict.fromkeys(example.id for example in everything))}
    examples = [e for e in everything if e.system == systems[turn[e.id] % len(systems)]]
    examples = examples[: args.articles]

    judge = Judge.load(args.judge, precision=args.precision)
    started = time.process_time()
    support = np.array(
        [min(judge.consistency(e.document, e.summary)) for e in tqdm(examples, disable=None)]
    )
    seconds = (time.process_time() - started) / len(examples)
    clean, accepted = np.array([not any(e.labels) for e in examples]), support >= THRESHOLD
    print(judge.signature)
    print(f"{len(examples)} summaries, {clean.sum()} clean, {seconds:.2f} CPU seconds each")
    print(f"Spearman with human faithfulness {data.spearman(examples, support):.3f}")
    print(f"AUROC for a clean summary {data.auroc(support, clean):.3f}")
    print(f"accepts {accepted[clean].mean():.0%} of clean, {accepted[~clean].mean():.0%} of others")


if __name__ == "__main__":
    main()
