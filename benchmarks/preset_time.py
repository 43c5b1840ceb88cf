"""The time of a preset against that of beam search, on the same articles."""

import argparse
import itertools
import time
from pathlib import Path

from cpmi_fairseq import Summarizer
from cpmi_fairseq.core.presets import preset_changes
from cpmi_fairseq.core.settings import DEFAULT_LM, DEFAULT_MODEL, PRECISIONS
from cpmi_fairseq.files.documents import DocumentFile


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path)
    parser.add_argument("--preset", default="faithful")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--lm", default=DEFAULT_LM)
    parser.add_argument("--precision", choices=PRECISIONS, default="fp32")
    parser.add_argument("--articles", type=int, default=50)
    args = parser.parse_args()
    articles = list(itertools.islice(DocumentFile(args.input), args.articles))
    summarizer = Summarizer.load(args.model, args.lm, precision=args.precision, preset=args.preset)

    seconds = []
    for settings in (preset_changes("beam") | {"risk_model": "lookup"}, {}):
        summarizer.summarize(["The council met on Monday."], **settings)
        started = time.perf_counter()
        summarizer.summarize(articles, **settings)
        seconds.append(time.perf_counter() - started)
    beam, preset = seconds
    print(f"beam search {beam:.1f} s, {args.preset} {preset:.1f} s: {preset / beam:.2f} times")


if __name__ == "__main__":
    main()
