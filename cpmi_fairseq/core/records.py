"""What comes out: a summary, with its trace, its verdicts and its input."""

import dataclasses
import math
from dataclasses import dataclass, field
from typing import Any

from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.formats import Format
from cpmi_fairseq.core.source_files import files_from_json, files_to_json, warnings_of
from cpmi_fairseq.core.version import VERSION

RESULT_FORMAT = Format("cpmi-result", 1)
# A record's lists with an entry for each token that the model wrote.
PER_TOKEN = ("tokens", "logprob", "entropy", "gated", "score")


@dataclass
class Record:
    """One summary with its per-token trace, in nats, the end token last.

    `tokens` are spelt as the model's tokenizer spells them (`Ġword`, `wor@@`). `lm_logprob`,
    `normalized_score` and `rank` are there only when a given summary was scored, and `review`
    only when it was checked or rated for that. `truncated` says that the source was cut, and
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
    # The share of the original's claims that nothing in the summary now makes.
    lost: float | None = None
    drafts: list[dict[str, Any]] | None = None
    # The files, or the texts of a list, that `document` is made of.
    files: list[dict[str, Any]] | None = None
    # Why a chat server gave no summary. A run that is repeated asks for it again.
    error: str | None = None

    @property
    def references(self) -> list[str]:
        return [] if self.reference is None else [self.reference, *(self.other_references or [])]

    def written(self, name: str) -> list[Any]:
        """One of PER_TOKEN, over all that the model wrote: the summary, or else its drafts."""
        return getattr(self, name) or [each for draft in self.drafts or () for each in draft[name]]

    def value_of(self, field_name: str) -> Any:
        """The field, or for a per-token one, its values over all that the model wrote."""
        return self.written(field_name) if field_name in PER_TOKEN else getattr(self, field_name)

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
            files=files_to_json(document.files),
            warnings=[*warnings_of(document.files), *self.warnings],
            reference=document.summary,
            other_references=list(document.other_references) or None,
            cpmi_version=VERSION,
            settings=dict(settings),
        )

    def as_document(self) -> Document:
        """The record's document, with the record's summary as the one to check."""
        text = self.document or ""
        return Document(self.id, text, self.summary, files=files_from_json(self.files, text))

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
