"""What a detector says of a summary and of each of its sentences. Offsets count characters."""

from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass(frozen=True)
class Span:
    """`text` is `[start:end]` of the text that it lies in."""

    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Word(Span):
    """A word of the summary, with the probability that the source does not support it."""

    risk: float


@dataclass(frozen=True)
class SentenceVerdict(Span):
    """`risk` is the probability that the source does not support all of the sentence.

    `evidence` holds the source's passages that support or contradict it, the best first.
    `unsupported` holds the words at fault, in order, and is empty just if it is `supported`.
    """

    risk: float
    supported: bool
    evidence: list[Span] = field(default_factory=list)
    unsupported: list[Word] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "SentenceVerdict":
        return cls(
            **{key: stored[key] for key in ("text", "start", "end", "risk", "supported")},
            evidence=[Span(**span) for span in stored["evidence"]],
            unsupported=[Word(**word) for word in stored.get("unsupported", ())],
        )


@dataclass(frozen=True)
class Verdict:
    """A summary is `supported` if it makes a claim and all its `sentences` are supported.

    Its `risk` is that of its worst sentence, or 1 if it has none. `words` is the summary split on
    whitespace, and `probability` and `flagged` run parallel to it.
    """

    supported: bool
    risk: float
    sentences: list[SentenceVerdict]
    words: list[str]
    probability: list[float]
    flagged: list[bool]
