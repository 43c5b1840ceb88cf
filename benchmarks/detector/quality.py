"""Score a detector against the labels of the test files.

Verdicts are kept, so a run resumes. With --part, one process for each core fills the store.
"""

import argparse
import hashlib
import json
import random
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score
from tqdm import tqdm

from benchmarks.detector import figures, own_sets, sets
from benchmarks.detector.examples import is_evidence
from benchmarks.detector.summaries import Summary
from cpmi_fairseq import Detector, Document
from cpmi_fairseq.checkpoints.cache import cache_root
from cpmi_fairseq.detection.records import Detection
from cpmi_fairseq.detection.verdict import CONTRADICTED
from cpmi_fairseq.text.segments import WORD

Checked = list[tuple[Summary, Detection]]


def stored_verdict(detector: Detector, summary: Summary, folder: Path) -> Detection:
    key = json.dumps([detector.signature, summary.document, summary.text])
    path = folder / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.json"
    if not path.exists():
        (found,) = detector.detect([Document("", summary.document, summary.text)])
        path.with_suffix(".part").write_text(json.dumps(found.to_json()))
        path.with_suffix(".part").rename(path)
    return Detection.from_json(json.loads(path.read_text()), path)


def word_rows(checked: Checked) -> list[tuple]:
    return [
        (summary.document, bool(summary.faults_in(*word.span())), is_flagged)
        for summary, found in checked
        if summary.marks_words
        for word, is_flagged in zip(WORD.finditer(summary.text), found.flagged, strict=True)
    ]


def cited_rows(checked: Checked) -> Iterator[tuple]:
    """For each sentence whose labels give evidence: whether it is cited first, and at all."""
    for summary, found in checked:
        for each in found.sentences:
            own = [fault.evidence for fault in summary.faults_in(each.start, each.end)]
            if wanted := [text for text in (*own, summary.evidence) if text]:
                hits = [any(is_evidence(s.text, text) for text in wanted) for s in each.evidence]
                yield summary.document, any(hits[:1]), any(hits)


def print_figures(checked: Checked) -> None:
    sentences = [
        (summary.document, summary.faults_in(each.start, each.end), each)
        for summary, found in checked
        for each in found.sentences
    ]
    by_sentence = [(text, bool(faults), not each.supported) for text, faults, each in sentences]
    risks = [(text, bool(faults), each.risk) for text, faults, each in sentences]
    by_summary = [(s.document, bool(s.faults), not v.supported, s.genre) for s, v in checked]
    is_mixed = not all(each.faults for each, _ in checked)
    contradicted = [
        (text, any(fault.contradicted for fault in faults))
        for text, faults, each in sentences
        if each.verdict == CONTRADICTED
    ]
    cited, faults = list(cited_rows(checked)), [f for each, _ in checked for f in each.faults]
    says_which = all(fault.contradicted is not None for fault in faults)
    has_words = any(each.marks_words and each.faults for each, _ in checked)
    table = {
        "true sentences rejected": (lambda faulty, flagged: flagged[~faulty].mean(), by_sentence),
        "faulty sentences caught": (lambda faulty, flagged: flagged[faulty].mean(), by_sentence),
        "balanced accuracy, by sentence": (figures.balanced_accuracy, by_sentence),
        "AUROC, by sentence": (roc_auc_score, risks),
        "calibration error": (figures.calibration_error, risks),
        "balanced accuracy, by summary": (figures.mean_balanced_accuracy, is_mixed and by_summary),
        "word F1": (figures.f1, has_words and word_rows(checked)),
        "contradicted is right": (np.mean, says_which and contradicted),
        "evidence is first": (lambda first, _: first.mean(), cited),
        "evidence is cited": (lambda _, anywhere: anywhere.mean(), cited),
    }
    for name, (figure, rows) in table.items():
        if rows:
            print(f"  {name}: {figures.with_error(figure, rows)} ({len(rows):,})", flush=True)


def sample(summaries: list[Summary], limit: int | None) -> list[Summary]:
    """A document's summaries come together, so that a sentence which they share is read once."""
    chosen = random.Random(0).sample(summaries, len(summaries))[:limit]
    return sorted(chosen, key=lambda each: each.document)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="holds human-labels and xsum-faith")
    add("detector", nargs="?", default="accurate")
    add("--sets", nargs="+", metavar="NAME[=N]", help="each whole, or a seeded sample; or `dev`")
    add("--precision")
    add("--part", nargs=2, type=int, metavar=("K", "N"), help="only checks the Kth of N parts")
    add("--store", type=Path, default=cache_root() / "detector-verdicts")
    args = parser.parse_args()
    args.store.mkdir(parents=True, exist_ok=True)
    detector = Detector.load(args.detector, precision=args.precision)
    print(detector.signature)
    tests = sets.test_sets(args.data)
    known = tests | {"dev": own_sets.working("dev")}
    part, parts = args.part or (0, 1)
    for name, _, limit in (each.partition("=") for each in args.sets or tests):
        chosen = sample(known[name], int(limit) if limit else None)
        chosen = [each for each in chosen if zlib.crc32(each.document.encode()) % parts == part]
        todo = tqdm(chosen, name, leave=False, disable=None)
        checked = [(each, stored_verdict(detector, each, args.store)) for each in todo]
        print(f"{name}: {len(checked)} summaries", flush=True)
        if not args.part:
            print_figures(checked)


if __name__ == "__main__":
    main()
