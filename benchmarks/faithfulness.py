"""Every decoder on the test set of scripts/pipeline.sh: a table and a plot. Resumable."""

import argparse
import dataclasses
import re
from pathlib import Path
from typing import Any

from faithfulness_table import add_options, report

from cpmi_fairseq import Document, Record, Summarizer
from cpmi_fairseq.core.presets import PRESETS
from cpmi_fairseq.files.results import read_results
from cpmi_fairseq.text.segments import cut_at_sentences
from cpmi_fairseq.tuning.runner import TrialRunner

BEAM, CPMI, LEAD = "Beam search", "The paper's CPMI", "First sentence"
FAITHFUL = PRESETS["faithful"]
DECODERS: dict[str, dict[str, Any]] = {
    "PMI": PRESETS["pmi"],
    "Domain-conditional PMI": PRESETS["domain-pmi"],
    "Context-aware": PRESETS["cad"],
    "AdaCAD": PRESETS["adacad"],
    "faithful": FAITHFUL,
    "faithful, no name penalty": FAITHFUL | {"name_penalty": 0.0},
    "faithful, no word penalty": FAITHFUL | {"word_penalty": 0.0},
    "faithful, no re-ranking": FAITHFUL | {"rerank": 0},
    "faithful, no second try": FAITHFUL | {"retry_penalty": 0.0},
}
# A result file holds this many, so that runs of different sizes share them.
PART = 100


def decode(work: Path, beam: list[Record], names: list[str]) -> dict[str, list[Record]]:
    """At the precision of the pipeline's own runs."""
    precision = beam[0].settings["precision"]
    summarizer = Summarizer.load(work / "summarizer", work / "lm", precision=precision)
    documents = [Document(r.id, r.document or "", r.reference) for r in beam]
    found: dict[str, list[Record]] = {name: [] for name in names}
    for start in range(0, len(documents), PART):
        part = documents[start : start + PART]
        runner = TrialRunner(summarizer, part, work / "faithfulness", {}, None)
        with summarizer.remembering_sources():
            for name in names:
                found[name] += runner.summaries(summarizer.settings.updated(DECODERS[name]))
    return found


def systems(work: Path, articles: int, only: str) -> dict[str, list[Record]]:
    beam = list(read_results(work / "results" / "beam.jsonl"))[:articles]
    found = {BEAM: beam}
    if re.search(only, CPMI):
        found[CPMI] = list(read_results(work / "results" / "cpmi.jsonl"))[:articles]
    found |= decode(work, beam, [name for name in DECODERS if re.search(only, name)])
    if re.search(only, LEAD):
        found[LEAD] = [
            dataclasses.replace(r, summary=cut_at_sentences(r.document or "")[0]) for r in beam
        ]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, metavar="WORK_DIR")
    parser.add_argument("--articles", type=int, default=300, help="the first so many")
    parser.add_argument("--only", default="", help="a regular expression for the rows to run")
    add_options(parser)
    args = parser.parse_args()
    report(systems(args.work, args.articles, args.only), args)


if __name__ == "__main__":
    main()
