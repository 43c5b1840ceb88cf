"""What a detector says of a summary and of each of its sentences. Offsets count characters."""

from dataclasses import asdict, dataclass, field
from typing import Any

from cpmi_fairseq.core.errors import CpmiError

SUPPORTED, CONTRADICTED, NOT_FOUND, UNCHECKED = VERDICTS = (
    "supported",
    "contradicted",
    "not_found",
    "unchecked",
)


@dataclass(frozen=True)
class Span:
    """`text` is `[start:end]` of the text that it lies in."""

    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Evidence(Span):
    """A passage of the document, and where it stands, as far as that is known.

    `source` is its file's name, or its text's place in a list. `page` counts from 1. `context` is
    what the passage cannot be read without: a row's header, or the lead-in of a list's item.
    """

    source: str | int | None = None
    page: int | None = None
    heading: str | None = None
    context: str | None = None

    @property
    def place(self) -> str:
        """Where it stands, in words for a reader. Empty if nothing is known."""
        source = f"document[{self.source}]" if isinstance(self.source, int) else self.source
        named = source, self.page and f"page {self.page}", self.heading and f"“{self.heading}”"
        return ", ".join(str(each) for each in named if each)

    @property
    def shown(self) -> str:
        """The passage on one line, after its context, and then its place."""
        text = " ".join(" → ".join(filter(None, (self.context, self.text))).split())
        return f"{text}  ({self.place})" if self.place else text


@dataclass(frozen=True)
class Word(Span):
    """A word of the summary, with the probability that the source does not support it.

    `passage` is the index, in its sentence's `evidence`, of the passage to check it against. It is
    None if no passage bears on the sentence.
    """

    risk: float
    passage: int | None = None


@dataclass(frozen=True)
class SentenceVerdict(Span):
    """`risk` is the probability that the source does not support all of the sentence.

    `evidence` holds the source's passages that support or contradict it, the best first.
    `unsupported` holds the words at fault, in order, and is empty just if it is `supported`.
    `verdict` is one of VERDICTS, and `reason` says why in a sentence for a person. A record from
    before these two has no `reason`, and no `verdict` on a sentence that failed.
    """

    risk: float
    supported: bool
    evidence: list[Evidence] = field(default_factory=list)
    unsupported: list[Word] = field(default_factory=list)
    verdict: str | None = None
    reason: str | None = None

    def to_json(self) -> dict[str, Any]:
        def known(fields: list[tuple[str, Any]]) -> dict[str, Any]:
            return {name: value for name, value in fields if value is not None}

        return asdict(self, dict_factory=known)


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


def sentences_from_json(stored: Any, where: object) -> list[SentenceVerdict]:
    """The verdicts under "sentences", in a detection or in the record of a checked summary."""
    try:
        return list(map(_sentence_from_json, stored))
    except ValueError as error:
        raise CpmiError(f'{where}: in "sentences", {error}') from None
    except (KeyError, TypeError):
        raise CpmiError(
            f'{where}: each of "sentences" needs text, start, end, risk, supported and evidence'
        ) from None


def _sentence_from_json(stored: dict[str, Any]) -> SentenceVerdict:
    found = SentenceVerdict(
        **{key: stored[key] for key in ("text", "start", "end", "risk", "supported")},
        evidence=[Evidence(**span) for span in stored["evidence"]],
        unsupported=[Word(**word) for word in stored.get("unsupported", ())],
        verdict=stored.get("verdict", SUPPORTED if stored["supported"] else None),
        reason=stored.get("reason"),
    )
    texts = (span.text for span in (found, *found.evidence))
    if not (0 <= found.risk <= 1 and all(isinstance(text, str) for text in texts)):
        raise TypeError
    if found.verdict not in (None, *VERDICTS):
        raise ValueError(f'"verdict" must be one of {", ".join(VERDICTS)}')
    if found.verdict and (found.verdict == SUPPORTED) != bool(found.supported):
        raise ValueError('"verdict" and "supported" disagree')
    if not isinstance(found.reason, str | None):
        raise ValueError('"reason" must be text')
    for passage in (word.passage for word in found.unsupported if word.passage is not None):
        if not isinstance(passage, int) or not 0 <= passage < len(found.evidence):
            raise ValueError('a word\'s "passage" must be an index into "evidence"')
    return found
