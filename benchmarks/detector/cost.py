"""Each tier's CPU time in int8 and in fp32, and how far rounding moves its risks."""

import argparse
import random
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from cpmi_fairseq import Detector
from cpmi_fairseq.files.documents import DocumentFile

PRECISIONS = ("int8", "fp32")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", type=Path, nargs="+", help="documents with their summaries")
    parser.add_argument("--summaries", type=int, default=8, help="of each file")
    args = parser.parse_args()
    pairs = []
    for path in args.inputs:
        # One summary of each document, so that nothing prepared is used twice.
        distinct = list({each.text: each for each in DocumentFile(path)}.values())
        pairs += random.Random(0).sample(distinct, args.summaries)
    print("| Tier | Sentences | int8, s | fp32, s | Largest gap in risk | Verdicts that differ |")
    for tier in ("accurate", "fast"):
        detectors = {each: Detector.load(tier, precision=each, device="cpu") for each in PRECISIONS}
        for detector in detectors.values():
            # At its own risk, so that the exact model is loaded before anything is timed.
            pair = "The council met on Monday.", "The council met."
            detector.check(*pair, threshold=detector.check(*pair).risk)
        seconds: Counter[str] = Counter()
        found = defaultdict(list)
        for pair in pairs:
            for precision, detector in detectors.items():
                started = time.process_time()
                sentences = detector.check(pair.text, pair.summary).sentences
                seconds[precision] += time.process_time() - started
                found[precision] += [(each.risk, each.supported) for each in sentences]
        gaps, flips = np.abs(np.subtract(*found.values())).T
        times = " | ".join(f"{seconds[each] / len(gaps):.2f}" for each in PRECISIONS)
        print(f"| {tier} | {len(gaps)} | {times} | {gaps.max():.3f} | {flips.sum():.0f} |")


if __name__ == "__main__":
    main()
