"""What goes in and what comes out."""

import dataclasses
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.formats import Format
from cpmi_fairseq.core.version import VERSION

MAX_DOCUMENT_CHARACTERS = 1_000_000

RESULT_FORMAT = Format("cpmi-result", 1)
# A record's lists with an entry for each token that the model wrote.
PER_TOKEN = ("tokens", "logprob", "entropy", "gated", "score")


@dataclass(frozen=True)
class Document:
    """`summary` is the reference, or the summary to check. Any further references follow it."""

    id: str
    text: str
    summary: str | None = None
    other_references: tuple[str, ...] = ()


def check_text(text: object, where: object) -> str:
    """`text`, if it is a string that can be tokenized and written out again."""
    if not isinstance(text, str):
        raise CpmiError(f"{where}: expected text, not {type(text).__name__}")
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        raise too_long(where)
    try:
        text.encode("utf-8")
    except UnicodeEncodeError as error:
        raise CpmiError(f"{where}: character {error.start + 1} is half a surrogate pair") from None
    return text


def summary_of(document: Document) -> str:
    if document.summary is None:
        raise CpmiError(f'document {document.id} has no "summary"')
    return check_text(document.summary, f"document {document.id}: its summary")


def with_summaries(
    documents: Iterable[str | Document], summaries: Iterable[str] | None
) -> Iterable[Document]:
    """The documents, each with its one of `summaries`, or else with its own."""
    if summaries is None:
        return as_documents(documents)
    given = list(as_documents(documents))
    texts = [summaries] if isinstance(summaries, str) else list(summaries)
    if len(given) != len(texts):
        raise CpmiError(f"{len(given)} documents, but {len(texts)} summaries")
    return [Document(each.id, each.text, text) for each, text in zip(given, texts, strict=True)]


def as_documents(documents: Iterable[str | Document]) -> Iterator[Document]:
    """Each text as a Document whose id is its place."""
    for index, item in enumerate([documents] if isinstance(documents, str) else documents):
        document = item if isinstance(item, Document) else Document(str(index), item)
        check_text(document.text, f"document {document.id}")
        yield document


def too_long(where: object) -> CpmiError:
    return CpmiError(
        f"{where}: over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters a document"
    )


@dataclass
class Record:
    """One summary with its per-token trace, in nats, the end token last.

    `tokens` are spelt as the model's tokenizer spells them (`Ġword`, `wor@@`). `lm_logprob`,
    `normalized_score` and `rank` are there only when a given summary was scored, and `review`
    only with the setting `review_above`. `truncated` says that the source was cut, and
    `unfinished` that a length limit cut the summary. `warnings` are sentences for the reader.

    A summary that was edited or put together has no trace of its own. `drafts` then holds each
    text that the model wrote, with its trace.
    """

    id: str
    summary: str
    truncated: bool = False
    tokens: list[str] = field(default_factory=list)
    logprob: list[float] = field(default_factory=list)
    entropy: list[float] = field(default_factory=list)
    gated: list[bool] = field(default_factory=list)
    score: list[float] = field(default_factory=list)
    lm_logprob: list[float] | None = None
    normalized_score: list[float] | None = None
    rank: list[int] | None = None
    index: int = 0
    document: str | None = None
    reference: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    risk: float | None = None
    review: bool | None = None
    unfinished: bool = False
    warnings: list[str] = field(default_factory=list)
    other_references: list[str] | None = None
    cpmi_version: str | None = None
    # The signature of the detector that rated `risk`.
    risk_by: str | None = None
    # Of a checked or repaired summary: its sentences, the summary as it was, and what changed.
    supported: bool | None = None
    sentences: list[dict[str, Any]] | None = None
    original: str | None = None
    changes: list[dict[str, Any]] | None = None
    drafts: list[dict[str, Any]] | None = None

    @property
    def references(self) -> list[str]:
        return [] if self.reference is None else [self.reference, *(self.other_references or [])]

    def written(self, name: str) -> list[Any]:
        """One of PER_TOKEN, over all that the model wrote: the summary, or else its drafts."""
        return getattr(self, name) or [each for draft in self.drafts or () for each in draft[name]]

    def trace(self) -> dict[str, Any]:
        """The summary with its per-token lists, as `drafts` holds it."""
        return {name: getattr(self, name) for name in ("summary", *PER_TOKEN)}

    def as_draft_of(self, summary: str) -> "Record":
        """The record of `summary`, which was made from this one's. The trace stays the draft's."""
        if summary == self.summary or not self.tokens:
            return dataclasses.replace(self, summary=summary)
        untraced: dict[str, Any] = {name: [] for name in PER_TOKEN}
        return dataclasses.replace(self, summary=summary, drafts=[self.trace()], **untraced)

    def with_risk(self, risk: float, detector: str, review_above: float) -> "Record":
        review = risk > review_above if review_above < math.inf else None
        return dataclasses.replace(self, risk=risk, risk_by=detector, review=review)

    def labelled(self, index: int, document: Document, settings: dict[str, Any]) -> "Record":
        """The record with its input and its run, as it is stored."""
        return dataclasses.replace(
            self,
            id=document.id,
            index=index,
            document=document.text,
            reference=document.summary,
            other_references=list(document.other_references) or None,
            cpmi_version=VERSION,
            settings=dict(settings),
        )

    def to_json(self) -> dict[str, Any]:
        return RESULT_FORMAT.stamp(
            {name: value for name, value in vars(self).items() if value is not None}
        )

    @classmethod
    def from_json(cls, stored: Any, where: object) -> "Record":
        fields = RESULT_FORMAT.unstamp(stored, where)
        for name in ("id", "summary"):
            if not isinstance(fields.get(name), str):
                raise CpmiError(f'{where}: the record has no text under "{name}"')
        known = {field.name for field in dataclasses.fields(cls)}
        return cls(**{name: value for name, value in fields.items() if name in known})
