"""What passes between a writer and the verifier: drafts, and requests to correct a sentence."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.detection.verdict import SentenceVerdict


@dataclass(frozen=True)
class Draft:
    """A summary of `document` that has not been checked. `record` holds its text and its trace.

    It `is_ours` if our writer wrote it, so that faults of form may be mended too. The result
    should keep to `most_words`. `parts` gives, for each sentence of a long document's summary,
    the part of the document that it came from.
    """

    document: Document
    record: Record
    is_ours: bool = False
    most_words: int = sys.maxsize
    parts: Mapping[str, str] = field(default_factory=dict)

    @property
    def summary(self) -> str:
        return self.record.summary


@dataclass(frozen=True)
class Correction:
    """A request to correct `sentence` of `draft`. Each writer answers one of its two kinds.

    One with an `objection`, the verdict that it failed, is for a writer that follows instructions.
    Any other writer goes on from `before` and `opening`, avoids the words in `barred`, and with a
    `part` reads only that much of the document. If the request `is_free`, the new sentence need
    not resemble the old.
    """

    draft: Draft
    sentence: str
    before: str
    opening: str = ""
    barred: Sequence[str] = ()
    part: str | None = None
    objection: SentenceVerdict | None = None
    is_free: bool = False


# Answers each request with sentences, the best first.
Corrector = Callable[[Sequence[Correction]], list[list[str]]]
