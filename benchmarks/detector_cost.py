"""The detector's CPU time against that of summarizing the same articles with the default pair."""

import argparse
import itertools
import time
from pathlib import Path

from cpmi_fairseq import Document, Summarizer
from cpmi_fairseq.core.settings import PRECISIONS
from cpmi_fairseq.detection import load_detector
from cpmi_fairseq.files.documents import DocumentFile

WARM_UP = Document("warm-up", "The council met on Monday.", "The council met.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path)
    parser.add_argument("--articles", type=int, default=4)
    parser.add_argument("--precision", choices=PRECISIONS, default="fp32")
    args = parser.parse_args()
    articles = list(itertools.islice(DocumentFile(args.input), args.articles))

    summarizer = Summarizer.load(precision=args.precision, device="cpu")
    summarizer.summarize([WARM_UP], max_len=5)
    started = time.process_time()
    records = summarizer.summarize(articles)
    summarizing = (time.process_time() - started) / len(articles)
    del summarizer

    detector = load_detector(precision=args.precision, device="cpu")
    list(detector.detect([WARM_UP]))
    pairs = [Document(a.id, a.text, r.summary) for a, r in zip(articles, records, strict=True)]
    started = time.process_time()
    flags = [flag for found in detector.detect(pairs) for flag in found.flagged]
    detecting = (time.process_time() - started) / len(articles)

    print(f"{args.precision}, CPU seconds an article, over {len(articles)}:")
    print(
        f"summarize {summarizing:.2f}, detect {detecting:.2f}, ratio {detecting / summarizing:.2f}"
    )
    print(f"{sum(flags)} of {len(flags)} words flagged")


if __name__ == "__main__":
    main()
