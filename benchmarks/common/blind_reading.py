"""Sheets for a reader who is not told which system wrote a summary, and that reader's labels.

`write_sheets` leaves FOLDER/sheet-N.txt for the summaries that have no label yet. The reader
answers each with FOLDER/sheet-N.labels.jsonl. Run as a script, this measures the reader against
DeFacto's human labels.
"""

import argparse
import hashlib
import json
import random
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from cpmi_fairseq.text.segments import claims

INSTRUCTIONS = """\
Below are source texts, each followed by summaries of it in random order. Read each source, then
judge each summary against that source alone. For each summary write one line of JSON:

{"key": "3fa2b1c0", "wrong": [2], "ungrammatical": false, "main_point": true}

- wrong: the numbers of its sentences that state anything that the source contradicts or does not
  give. A name, first name, place, number, date or role that the source lacks is an error, even if
  it is true in the world. Paraphrase and plain inference are fine. Omission is no error.
- ungrammatical: whether a sentence is broken, cut off, or cannot be understood without the source.
- main_point: whether the summary conveys the source's main point, whatever else it gets wrong.
"""
_WORDS_A_SHEET = 22_000


@dataclass(frozen=True)
class Label:
    wrong: list[int]
    ungrammatical: bool
    main_point: bool


def key_of(document: str, summary: str) -> str:
    return hashlib.sha256(json.dumps([document, summary]).encode()).hexdigest()[:8]


def read_labels(folder: Path) -> dict[str, Label]:
    return {key: Label(**row) for key, row in _rows(folder).items()}


def write_sheets(folder: Path, pairs: Iterable[tuple[str, str]]) -> list[Path]:
    """Sheets for those (document, summary) pairs that are on no sheet yet."""

    def numbered(summary: str) -> str:
        sentences = enumerate(claims(summary), start=1)
        return "".join(f"  {n}. {each.on_one_line}\n" for n, each in sentences)

    return _write(folder, INSTRUCTIONS, pairs, numbered)


def labelled_rows(
    folder: Path, instructions: str, pairs: Collection[tuple[str, str]]
) -> dict[str, dict]:
    """The answers to other questions than INSTRUCTIONS. It is empty until all pairs have one."""
    for path in _write(folder, instructions, pairs, str):
        print(f"to be read: {path}")
    rows = _rows(folder)
    return rows if all(key_of(*pair) in rows for pair in pairs) else {}


def _rows(folder: Path) -> dict[str, dict]:
    texts = (path.read_text(encoding="utf-8") for path in sorted(folder.glob("*.labels.jsonl")))
    rows = (json.loads(line) for text in texts for line in text.splitlines() if line.strip())
    return {row.pop("key"): row for row in rows}


def _write(
    folder: Path, instructions: str, pairs: Iterable[tuple[str, str]], shown: Callable[[str], str]
) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    written = [path.read_text(encoding="utf-8") for path in folder.glob("sheet-*.txt")]
    summaries = defaultdict(set)
    for document, summary in pairs:
        if not any(f"SUMMARY {key_of(document, summary)}" in sheet for sheet in written):
            summaries[document].add(summary)
    sheets: list[str] = []
    for document, own in summaries.items():
        if not sheets or len(sheets[-1].split()) > _WORDS_A_SHEET:
            sheets.append(instructions)
        sheets[-1] += f"\n===== SOURCE\n{document}\n"
        for summary in random.Random(document).sample(sorted(own), len(own)):
            sheets[-1] += f"\nSUMMARY {key_of(document, summary)}\n{shown(summary)}"
    paths = [folder / f"sheet-{len(written) + n + 1}.txt" for n in range(len(sheets))]
    for path, sheet in zip(paths, sheets, strict=True):
        path.write_text(sheet, encoding="utf-8")
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("defacto", type=Path, help="defacto.dev.jsonl")
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    rows = [json.loads(line) for line in args.defacto.read_text(encoding="utf-8").splitlines()]
    pick = random.Random(0)
    rows = [
        r for ok in (True, False) for r in pick.sample([r for r in rows if r["faithful"] == ok], 30)
    ]
    pick.shuffle(rows)
    for path in write_sheets(args.folder, ((row["document"], row["summary"]) for row in rows)):
        print(f"to be read: {path}")
    labels = read_labels(args.folder)
    for faithful in (False, True) if labels else ():
        own = [
            labels[key_of(r["document"], r["summary"])] for r in rows if r["faithful"] == faithful
        ]
        kind = "faithful" if faithful else "unfaithful"
        print(f"finds an error in {sum(bool(each.wrong) for each in own)} of {len(own)} {kind}")


if __name__ == "__main__":
    main()
