"""Fits the weights by which repair picks the source's phrase for a wrong one, and ships them.

It learns from BUMP's training file and from the project's own pairs, each of which gives a faulty
sentence with its right form. One document in four is held out for the figures that it prints.
"""

import argparse
import json
import pickle
import random
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from benchmarks.detector import own_sets
from benchmarks.detector.summaries import rows_of
from cpmi_fairseq import Detector, verifying
from cpmi_fairseq.text.segments import claims
from cpmi_fairseq.text.words import stem, terms
from cpmi_fairseq.verifying.replacing import NO_PHRASE, WEIGHTS_FILE, Candidates, candidates

_PENALTY, _FOR_ONE_HELD_OUT = 0.03, 4


def examples(data: Path, bump: int, pairs: int) -> Iterator[tuple[str, str, str]]:
    """Documents, each with a faulty summary and its right form."""
    rows = [r for r in rows_of(data / "human-labels" / "bump.train.jsonl") if not r["faithful"]]
    random.Random(1).shuffle(rows)
    yield from ((row["document"], row["summary"], row["corrected"]) for row in rows[:bump])
    twins = [pair for pair in own_sets.twins() if pair[0].genre == "pairs"]
    random.Random(1).shuffle(twins)
    # A pair teaches nothing unless the source has the right words.
    own = [(false.document, false.text, true.text) for true, false in twins]
    yield from [each for each in own if _keys(each[2]) - _keys(each[1]) <= _keys(each[0])][:pairs]


def _keys(text: str) -> set[str]:
    return set(map(stem, terms(text)))


def right_rows(found: Candidates, right: str) -> np.ndarray:
    """A row is right if it leaves the words of a right sentence, or one more or less of a name."""
    wanted = [_keys(each.text) for each in claims(right)]
    own = [{*token.key} for token in found.sentence.tokens]
    before = set().union(*own)
    goal = max(wanted, key=lambda keys: len(keys & before))
    theirs = [{*token.key} for token in found.evidence.tokens]
    names = {key for t in found.evidence.tokens if t.is_capitalised for key in t.key}
    is_right = []
    for (start, stop), (first, end) in zip(found.ours, found.theirs, strict=True):
        after = set().union(*own[:start], *own[stop:], *theirs[first:end])
        gap = after ^ goal
        is_near = len(gap) == 1 and gap <= names - before and bool((after & goal) - before)
        is_right.append(after != before and (not gap or is_near))
    return np.array(is_right)


def fitted(rows: list[tuple[torch.Tensor, torch.Tensor]]) -> torch.Tensor:
    """A conditional logit. The last weight is that of choosing no phrase."""
    weights = torch.zeros(rows[0][0].size(1) + 1, requires_grad=True)
    search = torch.optim.LBFGS([weights], max_iter=60, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        search.zero_grad()
        total = _PENALTY * weights[:-1].square().sum()
        for signs, is_right in rows:
            worth = torch.cat([signs @ weights[:-1], weights[-1:]]).log_softmax(0)
            total -= worth[:-1][is_right].logsumexp(0) if is_right.any() else worth[-1]
        total.backward()
        return total

    search.step(loss)
    return weights.detach()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("folder", type=Path, help="where the detector's findings are kept")
    parser.add_argument("--bump", type=int, default=130)
    parser.add_argument("--pairs", type=int, default=110)
    args = parser.parse_args()
    detector, rows, is_held = None, [], []
    for document, wrong, right in examples(args.data, args.bump, args.pairs):
        path = args.folder / f"{zlib.crc32((document + wrong).encode()):08x}.pickle"
        if not path.exists():
            detector = detector or Detector.load()
            faulty = next(each for each in claims(wrong) if each.text not in right)
            place = range(faulty.start, faulty.end)
            path.write_bytes(pickle.dumps(detector.findings(document, wrong, place, 0)[0]))
        verdict, score = pickle.loads(path.read_bytes())
        if score.likeness and (found := candidates(verdict.text, score.words, score.likeness)):
            signs = torch.tensor(np.stack([*found.signs.values()], axis=1), dtype=torch.float32)
            rows.append((signs, torch.tensor(right_rows(found, right))))
            is_held.append(zlib.crc32(document.encode()) % _FOR_ONE_HELD_OUT == 0)
            names = [*found.signs, NO_PHRASE]
    weights = fitted([row for row, held in zip(rows, is_held, strict=True) if not held])
    held_out = [row for row, held in zip(rows, is_held, strict=True) if held]
    ranked = [right[(signs @ weights[:-1]).argsort(descending=True)] for signs, right in held_out]
    for most in (1, 3, None):
        count = sum(bool(each[:most].any()) for each in ranked)
        print(f"Right among the first {most or 'any number'}: {count} of {len(ranked)} held out")
    shipped = dict(zip(names, (round(each, 3) for each in fitted(rows).tolist()), strict=True))
    Path(verifying.__file__).with_name(WEIGHTS_FILE).write_text(
        json.dumps(shipped, indent=1) + "\n"
    )


if __name__ == "__main__":
    main()
