"""How much of a text survives printing to PDF with Chromium and reading it back.

usage: python -m benchmarks.readers.pdf_text DOCUMENTS.jsonl [HOW_MANY]
"""

import difflib
import html
import itertools
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright
from tabulate import tabulate

from cpmi_fairseq.files.documents import DocumentFile
from cpmi_fairseq.files.pdf import read_pdf

STYLES = {
    "default": "",
    "two justified columns": "div {columns: 2; text-align: justify; font-size: 10pt}",
    "indented, double-spaced": "p {margin: 0; text-indent: 2em; line-height: 2}",
    "no space or indent": "p {margin: 0}",
}
OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND"]
MARGINS = dict.fromkeys(("top", "bottom", "left", "right"), "2cm")


def as_plain_text(markdown: str) -> str:
    """The text without escapes. A heading or a table that the reader made up stays, as an error."""
    parser = MarkdownIt("zero").enable("escape")
    tokens = parser.parseInline(markdown)[0].children or []
    return "".join(token.content or "\n" for token in tokens)


def differences(expected: str, found: str) -> Counter[str]:
    """Words and paragraph breaks that were lost or added."""
    sides = [re.findall(r"\n+|\S+", re.sub(r"\n+", "\n", text)) for text in (expected, found)]
    counts: Counter[str] = Counter()
    for kind, a, b, c, d in difflib.SequenceMatcher(None, *sides).get_opcodes():
        if kind != "equal":
            lost, added = sides[0][a:b], sides[1][c:d]
            counts["breaks lost"] += max(0, lost.count("\n") - added.count("\n"))
            counts["breaks added"] += max(0, added.count("\n") - lost.count("\n"))
            counts["words wrong"] += max(len(each) - each.count("\n") for each in (lost, added))
    return counts


def main(path: Path, how_many: int) -> None:
    documents = [
        [" ".join(line.split()) for line in document.text.split("\n") if line.strip()]
        for document in itertools.islice(DocumentFile(path), how_many)
    ]
    rows = []
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        page = browser.new_page(offline=True)
        pdf = Path(folder, "printed.pdf")
        for name, style in STYLES.items():
            counts: Counter[str] = Counter()
            for paragraphs in documents:
                body = "".join(f"<p>{html.escape(each)}</p>" for each in paragraphs)
                page.set_content(f"<!DOCTYPE html><style>{style}</style><div>{body}</div>")
                page.pdf(path=pdf, margin=MARGINS, display_header_footer=True)
                expected, found = "\n\n".join(paragraphs), as_plain_text(read_pdf(pdf, pdf).text)
                counts.update(differences(expected, found), identical=found == expected)
                counts.update(words=len(expected.split()), breaks=len(paragraphs) - 1)
            rows.append(
                {"layout": name, "documents": len(documents), **dict(sorted(counts.items()))}
            )
    print(tabulate(rows, "keys"))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 10)
