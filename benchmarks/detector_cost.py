"""Each tier's CPU time against that of `xsum`, taking turns on the same summaries."""

import argparse
import random
import time
from collections import Counter
from pathlib import Path

from cpmi_fairseq import Detector
from cpmi_fairseq.files.documents import DocumentFile

RUNS = (("xsum", "fp32"), ("xsum", "bf16"), ("accurate", "int8"), ("fast", "int8"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path, help="documents with their summaries")
    parser.add_argument("--summaries", type=int, default=8)
    args = parser.parse_args()
    # One summary of each document, so that nothing prepared is used twice.
    distinct = list({each.text: each for each in DocumentFile(args.input)}.values())
    detectors = {run: Detector.load(run[0], precision=run[1], device="cpu") for run in RUNS}
    for detector in detectors.values():
        detector.check("The council met on Monday.", "The council met.")
    seconds: Counter[tuple[str, str]] = Counter()
    sentences = 0
    for pair in random.Random(0).sample(distinct, args.summaries):
        for run, detector in detectors.items():
            started = time.process_time()
            verdict = detector.check(pair.text, pair.summary)
            seconds[run] += time.process_time() - started
        sentences += len(verdict.sentences)
    print(f"{sentences} sentences\n| Detector | Seconds a sentence | To xsum in fp32 | In bf16 |")
    for run, spent in seconds.items():
        cells = (spent / sentences, spent / seconds[RUNS[0]], spent / seconds[RUNS[1]])
        print(f"| {', '.join(run)} | {' | '.join(f'{cell:.2f}' for cell in cells)} |")


if __name__ == "__main__":
    main()
