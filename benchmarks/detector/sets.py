"""The human labels that the detector is fitted on and tested on, all in one shape."""

import difflib
import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from benchmarks.detector import edits, own_pairs
from cpmi_fairseq.text.segments import Segment, claims
from cpmi_fairseq.text.words import terms

Spans = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Summary:
    """`spans` mark the faults. Unless `marks_words`, they are whole sentences or summaries."""

    genre: str
    document: str
    text: str
    faithful: bool
    spans: Spans
    marks_words: bool = True
    evidence: str = ""

    @property
    def draw(self) -> float:
        """A fixed number from 0 to 1, for taking a share of the summaries."""
        return random.Random(self.text).random()

    def is_faulty(self, start: int, end: int) -> bool:
        return any(first < end and start < last for first, last in self.spans)

    def sentences(self) -> list["Sentence"]:
        found = claims(self.text)
        texts = tuple(each.text for each in found)
        return [Sentence(self, each, texts[:place]) for place, each in enumerate(found)]


@dataclass(frozen=True)
class Sentence:
    """`weight` is the number of its kind that a sampled sentence stands for."""

    summary: Summary
    segment: Segment
    earlier: tuple[str, ...]
    weight: float = 1.0

    @property
    def word_labels(self) -> list[bool]:
        at = self.segment.start
        words = re.finditer(r"\S+", self.segment.text)
        return [self.summary.is_faulty(at + word.start(), at + word.end()) for word in words]

    @property
    def is_faulty(self) -> bool:
        return any(self.word_labels)


def test_sets(data: Path) -> dict[str, list[Summary]]:
    """Of Maynez et al.'s summaries, one for each article with an odd id."""
    return {
        "ragtruth": _marked(data, "ragtruth", "test"),
        "defacto": _defacto(data, "test"),
        "dialogue": _marked(data, "dialogue", "test"),
        "maynez": _maynez(data, parity=1),
    }


def fitting_sentences(data: Path) -> list[Sentence]:
    """A seeded sample, small enough for one core, without any document of a test set."""
    is_tested = _test_for_overlap(_documents(test_sets(data)))

    def unseen(summaries: list[Summary]) -> list[Summary]:
        return [each for each in summaries if not is_tested(each.document)]

    news = unseen(_marked(data, "ragtruth", "dev"))
    faulty = [each for each in _sentences(news) if each.is_faulty]
    # Whole summaries, so that the fit sees how often a faithful one has a false alarm.
    sound = _sentences(_sample([each for each in news if each.faithful], 90))
    weight = (len(_sentences(news)) - len(faulty)) / len(sound)
    answers = _sentences(unseen(_marked(data, "ragtruth-qa", "train")))
    defacto = _sample(unseen(_defacto(data, "dev") + _defacto(data, "train")), 600)
    edits = unseen(list(_summedits(data)))
    return [
        *faulty,
        *(replace(each, weight=weight) for each in sound),
        *_sentences(defacto),
        *_sentences(unseen(_marked(data, "dialogue", "dev"))),
        *_sentences(_sample(unseen(_maynez(data, parity=0)), 220)),
        *_sentences(_sample([each for each in edits if not each.faithful], 190)),
        *_sentences(_sample([each for each in edits if each.faithful], 140)),
        *_sample([each for each in answers if each.is_faulty], 60),
        *_sample([each for each in answers if each.summary.faithful], 60),
        *_sentences(unseen(_scripted(data))),
    ]


def mixing_sentences(data: Path) -> list[Sentence]:
    """The sentences on which the probe is weighed against the model's own head.

    The probe was fitted on none of them but the dialogues' and RAGTruth's faulty ones, of which
    there are no others.
    """
    files = (data / "human-labels").glob("*.test.jsonl")
    tested = {row["document"] for path in files for row in _rows(path)}
    is_tested = _test_for_overlap(tested | _documents(test_sets(data)))
    fitted = {sentence.summary for sentence in fitting_sentences(data)}

    def unseen(summaries: list[Summary]) -> list[Sentence]:
        return _sentences([each for each in summaries if not is_tested(each.document)])

    news = unseen(_marked(data, "ragtruth", "dev"))
    faulty = [each for each in news if each.is_faulty]
    sound = _sample(
        [each for each in news if not each.is_faulty and each.summary not in fitted], 170
    )
    weight = (len(news) - len(faulty)) / len(sound)
    defacto = _defacto(data, "dev") + _defacto(data, "train")
    twins = [pair for pair in _bump(data) if not is_tested(pair[0].document)]
    return [
        *faulty,
        *(replace(each, weight=weight) for each in sound),
        *_sample(unseen([each for each in defacto if each not in fitted]), 130),
        *_sample(unseen(_marked(data, "dialogue", "dev")), 140),
        *_sentences([each for pair in _sample(twins, 70) for each in pair]),
        *_sentences(_own(_sample(list(own_pairs.twins()), 240))),
        *_sentences(_own([_sample(list(own_pairs.hard_truths()), 120)])),
    ]


def _sentences(summaries: list[Summary]) -> list[Sentence]:
    return [sentence for summary in summaries for sentence in summary.sentences()]


def _sample(items: list, count: int) -> list:
    return random.Random(0).sample(items, min(count, len(items)))


def _rows(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def _marked(data: Path, genre: str, split: str) -> list[Summary]:
    return [
        Summary(
            genre,
            row["document"],
            row["summary"],
            row["faithful"],
            tuple(map(tuple, row["spans"])),
            marks_words=genre != "dialogue" or row["faithful"],
        )
        for row in _rows(data / "human-labels" / f"{genre}.{split}.jsonl")
    ]


def _defacto(data: Path, split: str) -> list[Summary]:
    """The faulty words are those that the raters' correction drops."""
    found = []
    for row in _rows(data / "human-labels" / f"defacto.{split}.jsonl"):
        text, faithful = row["summary"], row["faithful"]
        dropped = () if faithful else _changed(text, row["corrected"])
        marks_words = faithful or 0 < len(dropped) <= 0.6 * len(text.split())
        spans = dropped if marks_words else ((0, len(text)),)
        evidence = row.get("evidence") or ""
        found.append(
            Summary("defacto", row["document"], text, faithful, spans, marks_words, evidence)
        )
    return found


def _summedits(data: Path) -> Iterator[Summary]:
    """The one sentence that an edit changed. Its new words are the faulty ones."""
    for row in _rows(data / "human-labels" / "summedits.train.jsonl"):
        kept = {each.text for each in claims(row["original"])}
        edited = [each.text for each in claims(row["summary"]) if each.text not in kept]
        if len(edited) == 1 and (spans := _changed(edited[0], row["original"])):
            faithful = row["faithful"]
            yield Summary(
                "summedits", row["document"], edited[0], faithful, () if faithful else spans
            )


def _scripted(data: Path) -> list[Summary]:
    by_kind: dict[str, list[Summary]] = {}
    for row in _rows(data / "xsum-sample" / "train.jsonl")[:1500]:
        for kind, source, (text, spans) in edits.edits(row["document"]):
            summary = Summary("scripted", source, text, not spans, spans)
            by_kind.setdefault(kind, []).append(summary)
    counts = {"shortened": 100, "denied": 15}
    return [each for kind, of in by_kind.items() for each in _sample(of, counts.get(kind, 35))]


def _bump(data: Path) -> Iterator[tuple[Summary, Summary]]:
    """The one sentence into which a person wrote an error, as it was and as it became."""
    for row in _rows(data / "human-labels" / "bump.train.jsonl"):
        if not row["faithful"]:
            right, wrong = ([s.text for s in claims(row[key])] for key in ("corrected", "summary"))
            changed = [pair for pair in zip(right, wrong, strict=False) if pair[0] != pair[1]]
            if len(right) == len(wrong) and len(changed) == 1:
                ((true, false),) = changed
                if spans := _changed(false, true):
                    yield (
                        Summary("bump", row["document"], true, True, ()),
                        Summary("bump", row["document"], false, False, spans),
                    )


def _own(groups: Iterable[Iterable[own_pairs.Written]]) -> list[Summary]:
    return [
        Summary("own", each.document, each.text, not each.spans, each.spans, True, each.evidence)
        for group in groups
        for each in group
    ]


def _maynez(data: Path, parity: int) -> list[Summary]:
    """One system's summary of each article, drawn by the article's id."""
    labelled: dict[str, list[dict]] = {}
    for row in _rows(data / "xsum-faith" / "word_labels.jsonl"):
        labelled.setdefault(row["id"], []).append(row)
    found = []
    for article in _rows(data / "xsum-faith" / "articles.jsonl"):
        if int(article["id"]) % 2 == parity:
            row = random.Random(article["id"]).choice(labelled[article["id"]])
            text = " ".join(row["words"])
            words = zip(re.finditer(r"\S+", text), row["labels"], strict=True)
            spans = tuple(word.span() for word, label in words if label)
            found.append(Summary("maynez", article["document"], text, not spans, spans))
    return found


def _changed(text: str, other: str) -> Spans:
    """The words of `text` that `other` lacks at that place."""
    words = list(re.finditer(r"\S+", text))
    ours, theirs = ([tuple(terms(word)) for word in each.split()] for each in (text, other))
    blocks = difflib.SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
    return tuple(
        word.span()
        for tag, start, end, _, _ in blocks
        if tag != "equal"
        for word in words[start:end]
    )


def _documents(sets: dict[str, list[Summary]]) -> set[str]:
    return {summary.document for summaries in sets.values() for summary in summaries}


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
