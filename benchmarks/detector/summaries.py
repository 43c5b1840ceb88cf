"""A labelled summary and its sentences: the one shape of all the detector's data."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from cpmi_fairseq.detection.claims import Claim, claims_of
from cpmi_fairseq.detection.source import Source
from cpmi_fairseq.text.segments import Segment

_source = lru_cache(maxsize=None)(Source)


class Fault(NamedTuple):
    """`contradicted` is None, and `evidence` is empty, where the labels do not say."""

    start: int
    end: int
    contradicted: bool | None = None
    evidence: str = ""
    kind: str = ""


@dataclass(frozen=True)
class Summary:
    """Unless `marks_words`, each fault spans a whole sentence or summary.

    `evidence` is what the labels cite for the summary as a whole.
    """

    genre: str
    document: str
    text: str
    faults: tuple[Fault, ...] = ()
    marks_words: bool = True
    evidence: str = ""

    @classmethod
    def unmarked(cls, genre: str, document: str, text: str, faithful: bool) -> "Summary":
        return cls(genre, document, text, () if faithful else (Fault(0, len(text)),), faithful)

    def faults_in(self, start: int, end: int) -> list[Fault]:
        return [fault for fault in self.faults if fault.start < end and start < fault.end]

    def sentences(self) -> list["Sentence"]:
        return [Sentence(self, *each) for each in claims_of(_source(self.document), self.text)]


class Sentence(NamedTuple):
    summary: Summary
    segment: Segment
    claim: Claim

    @property
    def faults(self) -> list[Fault]:
        return self.summary.faults_in(self.segment.start, self.segment.end)

    @property
    def is_labelled(self) -> bool:
        """A faulty summary without marks says nothing of any one of several sentences."""
        text = self.summary.text
        is_unmarked = any(fault[:2] == (0, len(text)) for fault in self.faults)
        return not is_unmarked or self.segment.text == text.strip()

    @property
    def word_labels(self) -> list[bool]:
        at, words = self.segment.start, re.finditer(r"\S+", self.segment.text)
        return [bool(self.summary.faults_in(at + w.start(), at + w.end())) for w in words]

    @property
    def evidence(self) -> str:
        return next((each.evidence for each in self.faults if each.evidence), self.summary.evidence)


def rows_of(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]
