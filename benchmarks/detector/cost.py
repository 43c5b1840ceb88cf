"""Each tier's CPU time in int8 and in fp32, and how far rounding moves its risks."""

import argparse
import itertools
import random
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from scipy.special import logit
from tabulate import tabulate

from cpmi_fairseq import Detector, Document
from cpmi_fairseq.core.settings import TIER_NAMES
from cpmi_fairseq.files.documents import DocumentFile

PRECISIONS = ("int8", "fp32")
# Risks nearer to 0 or 1 are stored too coarsely for their log-odds.
SURE_WITHIN = 0.02


def row(tier: str, pairs: list[Document]) -> list:
    detectors = {each: Detector.load(tier, precision=each) for each in PRECISIONS}
    seconds, verdicts, risks = Counter(), defaultdict(list), defaultdict(list)
    for pair, (precision, detector) in itertools.product(pairs, detectors.items()):
        started = time.process_time()
        found = detector.check(pair.text, pair.summary).sentences
        seconds[precision] += time.process_time() - started
        verdicts[precision] += [each.verdict for each in found]
        # At this threshold, nothing is read again.
        risks[precision] += [
            each.risk for each in detector.check(pair.text, pair.summary, 0).sentences
        ]
    rounded, exact = map(np.array, risks.values())
    is_open = np.minimum(exact, 1 - exact) > SURE_WITHIN
    shifts = np.abs(logit(rounded[is_open]) - logit(exact[is_open]))
    return [
        tier,
        len(exact),
        *(seconds[each] / len(exact) for each in PRECISIONS),
        np.not_equal(*verdicts.values()).sum(),
        f"{np.median(shifts):.2f}; at most {shifts.max():.2f}, of {len(shifts)}",
    ]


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
    headers = "Tier", "Sentences", "int8, s", "fp32, s", "Verdicts that differ", "Shift in log-odds"
    print(tabulate([row(tier, pairs) for tier in TIER_NAMES], headers, "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
