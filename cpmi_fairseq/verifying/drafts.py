"""What passes between a writer and the verifier: drafts, and requests to correct a sentence."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.records import Record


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
    """A request to write `sentence` of `draft` again, after the text `before`.

    The new sentence starts with `opening`, and avoids the words in `barred`. With a `part`, the
    writer reads only that much of the document.
    """

    draft: Draft
    sentence: str
    before: str
    opening: str = ""
    barred: Sequence[str] = ()
    part: str | None = None


# Answers each request with sentences, the best first.
Corrector = Callable[[Sequence[Correction]], list[list[str]]]
