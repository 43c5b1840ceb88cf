"""The interface between whatever writes summaries and the rest of the product."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.verifying.drafts import Correction, Draft


@dataclass(frozen=True)
class Assignment:
    """A request to summarize `document`, or only that `part` of it."""

    document: Document
    part: str | None = None


class Writer(Protocol):
    @property
    def room(self) -> int:
        """The most tokens of a document that it reads at once."""

    @property
    def max_len(self) -> int:
        """The most tokens that it writes for a document."""

    def count_tokens(self, text: str) -> int: ...

    def fits(self, document: Document) -> bool:
        """Whether it reads all of the document."""

    def draft(self, assignments: Iterable[Assignment]) -> Iterator[list[Draft]]:
        """A draft for each assignment, in order, a batch at a time as they are finished."""

    def correct(self, corrections: Sequence[Correction]) -> list[list[str]]:
        """For each request, the sentences that might take its place, the best first."""

    def describe(self) -> dict[str, Any]:
        """All that decides its text, as records store it."""


def words_in(tokens: int) -> int:
    """About how many English words that many tokens spell."""
    return tokens * 3 // 4


def tokens_in(words: int) -> int:
    return words * 4 // 3
