"""Summaries and their processor time, kept a few documents at a time so that a run resumes."""

import argparse
import json
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from cpmi_fairseq import Document, Record
from cpmi_fairseq.core.files import write_text

Decode = Callable[[Sequence[Document]], list[Record]]


@dataclass
class Run:
    records: list[Record] = field(default_factory=list)
    seconds: float = 0.0


def share(count: int, total: int) -> str:
    error = math.sqrt(count * (total - count) / total**3)
    return f"{count}/{total} ({count / total:.0%} ± {error:.0%})"


def parser_for(description: str | None) -> argparse.ArgumentParser:
    """The arguments of every benchmark that stores its runs."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("model")
    parser.add_argument("documents", type=Path, help="JSON Lines with id, document and summary")
    parser.add_argument("folder", type=Path, help="where the summaries and any labels are kept")
    parser.add_argument("--precision", default="fp32")
    return parser


def read_documents(path: Path) -> list[Document]:
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return [Document(str(row["id"]), row["document"], row["summary"]) for row in rows]


def run_in_turns(
    folder: Path, documents: Sequence[Document], systems: Mapping[str, Decode], part: int = 20
) -> dict[str, Run]:
    """The systems take turns on each part, so that a busy machine slows all of them alike."""
    runs = {name: Run() for name in systems}
    for start in range(0, len(documents), part):
        for name, decode in systems.items():
            path = folder / f"{name}.{start}.json"
            if not path.exists():
                began = time.process_time()
                records = [record.to_json() for record in decode(documents[start : start + part])]
                seconds = time.process_time() - began
                write_text(path, json.dumps({"records": records, "seconds": seconds}))
            stored = json.loads(path.read_text(encoding="utf-8"))
            runs[name].records += [Record.from_json(each, path) for each in stored["records"]]
            runs[name].seconds += stored["seconds"]
    return runs
