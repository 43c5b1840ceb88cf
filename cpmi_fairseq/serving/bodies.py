"""What requests may hold, and the limits that bound the work of one."""

from pydantic import BaseModel, ConfigDict, Field

from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.files.documents import clean_document, clean_text
from cpmi_fairseq.text.segments import segments

MOST_BODY_BYTES = 2_000_000
MOST_DOCUMENT_CHARACTERS, MOST_TEXTS = 200_000, 100
MOST_SUMMARY_CHARACTERS, MOST_SENTENCES = 10_000, 100
MOST_WORDS, MOST_FOCUS_CHARACTERS = 1_000, 500

Texts = str | list[str]


class DocumentBody(BaseModel):
    # A misspelt option must not pass for one that was followed.
    model_config = ConfigDict(extra="forbid", strict=True)

    document: Texts = Field(description="A text, or a list of the texts that are its sources.")


class SummaryBody(DocumentBody):
    summary: str


class SummarizeBody(DocumentBody):
    words: int | None = Field(None, ge=1, le=MOST_WORDS, description="The length to aim for.")
    focus: str | None = Field(
        None, max_length=MOST_FOCUS_CHARACTERS, description="What the summary should be about."
    )
    bullets: bool | None = Field(None, description="Whether to write a list.")


def document_of(texts: Texts, summary: str | None = None) -> Document:
    """The Document that a command makes of a table's first row, if it is within the limits."""
    if isinstance(texts, list):
        _limit("document", len(texts), MOST_TEXTS, "texts")
    length = len(texts) if isinstance(texts, str) else sum(map(len, texts))
    _limit("document", length, MOST_DOCUMENT_CHARACTERS, "characters")
    text, files = clean_document(texts, {}, "document")
    if summary is not None:
        _limit("summary", len(summary), MOST_SUMMARY_CHARACTERS, "characters")
        summary = clean_text(summary, "summary")
        _limit("summary", len(segments(summary)), MOST_SENTENCES, "sentences")
    return Document("0", text, summary, files=files)


def _limit(name: str, count: int, most: int, unit: str) -> None:
    if count > most:
        raise CpmiError(f"{name}: over the limit of {most:,} {unit} a request")
