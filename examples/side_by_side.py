"""Summarize one article with beam search and with CPMI, and print the two side by side."""

import sys
from pathlib import Path

from tabulate import tabulate

from cpmi_fairseq import Summarizer
from cpmi_fairseq.files.documents import DocumentFile
from cpmi_fairseq.files.layouts import layout_of


def main(path: Path) -> None:
    article = next(iter(DocumentFile(path, layout_of(path) or "text")))
    summarizer = Summarizer.load("facebook/bart-large-cnn", lm="openai-community/gpt2")
    (beam,) = summarizer.summarize([article], lambda_=0)
    (cpmi,) = summarizer.summarize([article])

    print(tabulate([[beam.summary, cpmi.summary]], ["Beam search", "CPMI"], maxcolwidths=45))
    print(f"\nCPMI's gate was open on {sum(cpmi.gated)} of {len(cpmi.gated)} steps.")
    if beam.summary == cpmi.summary:
        print("The two agree: this summarizer mostly copies, and is seldom unsure.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
