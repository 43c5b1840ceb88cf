"""Each published decoder on the test set of scripts/pipeline.sh, as files for `cpmi evaluate`."""

import argparse
from pathlib import Path

from cpmi_fairseq import Document, Summarizer
from cpmi_fairseq.core.presets import PRESETS
from cpmi_fairseq.files.results import read_results
from cpmi_fairseq.tuning.runner import TrialRunner

DECODERS = ("pmi", "domain-pmi", "cad", "adacad")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, metavar="WORK_DIR")
    parser.add_argument("--articles", type=int, default=300, help="the first so many")
    args = parser.parse_args()
    work = args.work
    beam = list(read_results(work / "results" / "beam.jsonl"))[: args.articles]
    precision = beam[0].settings["precision"]
    summarizer = Summarizer.load(work / "summarizer", work / "lm", precision=precision)
    documents = [Document(each.id, each.document or "", each.reference) for each in beam]
    runner = TrialRunner(summarizer, documents, work / "decoders", {}, None)
    with summarizer.remembering_sources():
        for name in DECODERS:
            print(name, runner(summarizer.settings.updated(PRESETS[name])).results)


if __name__ == "__main__":
    main()
