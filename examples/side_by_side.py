"""Summarize one article with beam search, with the paper's CPMI and with `verified`."""

import sys
import textwrap
from pathlib import Path

from cpmi_fairseq import Summarizer
from cpmi_fairseq.files.documents import DocumentFile
from cpmi_fairseq.files.layouts import layout_of
from cpmi_fairseq.verifying import display

DECODERS = {"Beam search": "beam", "The paper's CPMI": "paper", "verified": "verified"}


def main(path: Path) -> None:
    article = next(iter(DocumentFile(path, layout_of(path) or "text")))
    summarizer = Summarizer.load("google/flan-t5-base")
    for name, preset in DECODERS.items():
        (record,) = summarizer.summarize([article], preset=preset)
        text = display.marked(record, cite=True) + display.changes(record)
        print(f"{name}:\n{textwrap.indent(text, '  ')}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
