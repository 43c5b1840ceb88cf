"""Which sentences the detector is trained on, validated on and tested on."""

import random
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from benchmarks.detector import own_sets, public_sets
from benchmarks.detector.summaries import Sentence, Summary

# One document in this many is kept for validation, of the sets that have no file for it.
_FOR_ONE_HELD_OUT = 7


def test_sets(data: Path) -> dict[str, list[Summary]]:
    """Of Maynez et al.'s summaries, one for each article with an odd id."""
    marked = ("bump", "tofueval", "dialogue", "ragtruth-data", "ragtruth")
    return {
        "working": own_sets.working("test"),
        **{genre: public_sets.marked(data, genre, "test") for genre in marked},
        "aggrefact": public_sets.unmarked(data, "aggrefact", "test"),
        "defacto": public_sets.defacto(data, "test"),
        "maynez": public_sets.maynez(data, parity=1),
    }


def fitting_sentences(data: Path) -> list[Sentence]:
    """A seeded sample, small enough for two cores, without any document of a test set."""
    is_tested = _test_for_overlap({s.document for each in test_sets(data).values() for s in each})

    def both(summaries: Iterable[Summary], faulty: int, sound: int) -> list[Sentence]:
        wanted, found = Counter({True: faulty, False: sound}), {}
        for summary in _shuffled(summaries):
            is_wanted = wanted[False] or (wanted[True] and summary.faults)
            for each in (
                summary.sentences() if is_wanted and not is_tested(summary.document) else ()
            ):
                key = summary.document, each.segment.text
                if wanted[bool(each.faults)] and key not in found and each.is_labelled:
                    wanted[bool(each.faults)] -= 1
                    found[key] = each
        return list(found.values())

    twins = _shuffled(pair for pair in own_sets.twins() if pair[0].genre != "short")
    plain = [pair for pair in twins if pair[0].genre == "pairs"]
    twins = [pair for pair in twins if pair[0].genre != "pairs"] + plain[:1500]
    scripted = public_sets.scripted(data)
    named = [each for kind, each in scripted if kind in ("first name", "place", "shortened")]
    return [
        *_sentences(own_sets.working("train") + own_sets.working("dev")),
        *_sentences(_shuffled(own_sets.hard_truths())[:400]),
        *both(public_sets.marked(data, "bump", "train"), 240, 200),
        *both(public_sets.marked(data, "ragtruth", "dev"), 130, 280),
        *both(public_sets.defacto(data, "dev") + public_sets.defacto(data, "train"), 240, 200),
        *both(public_sets.marked(data, "dialogue", "dev"), 150, 200),
        *both(public_sets.unmarked(data, "faceval", "train"), 100, 110),
        *both(public_sets.summedits(data), 120, 120),
        *both(public_sets.unmarked(data, "factcg", "train"), 70, 70),
        *both(public_sets.maynez(data, parity=0), 60, 25),
        *both(named, 60, 60),
        *(sentence for pair in twins for each in pair for sentence in each.sentences()[-1:]),
    ]


def short_sentences() -> list[Sentence]:
    """Twins on sources of a line or two, which the smaller model misreads without them."""
    twins = (pair for pair in own_sets.twins() if pair[0].genre == "short")
    return [each.sentences()[-1] for pair in twins for each in pair]


def is_held_out(summary: Summary) -> bool:
    if summary.genre == "working":
        return summary in _working_dev()
    return zlib.crc32(summary.document.encode()) % _FOR_ONE_HELD_OUT == 0


@cache
def _working_dev() -> set[Summary]:
    return set(own_sets.working("dev"))


def _sentences(summaries: Iterable[Summary]) -> list[Sentence]:
    return [sentence for summary in summaries for sentence in summary.sentences()]


def _shuffled(items: Iterable) -> list:
    """A smaller sample is the start of a larger one, so cached readings still serve."""
    shuffled = list(items)
    random.Random(0).shuffle(shuffled)
    return shuffled


def _shingles(text: str) -> set[int]:
    words = re.findall(r"[a-z]+", text.lower())
    return {hash(tuple(words[start : start + 6])) for start in range(len(words))}


def _test_for_overlap(documents: set[str]) -> Callable[[str], bool]:
    """The sets space, case and cut one document differently, so equality would miss it."""
    sizes, holders = [], defaultdict(list)
    for number, shingles in enumerate(map(_shingles, documents)):
        sizes.append(len(shingles))
        for shingle in shingles:
            holders[shingle].append(number)

    @cache
    def overlaps(text: str) -> bool:
        ours = _shingles(text)
        shared = Counter(number for shingle in ours for number in holders.get(shingle, ()))
        return any(count > 0.3 * min(len(ours), sizes[n]) for n, count in shared.items())

    return overlaps
