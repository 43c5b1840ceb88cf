"""What a search for settings needs of a summarizer."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any, Protocol

from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.core.settings import Settings
from cpmi_fairseq.decoding.scorer import Distributions


class Tunable(Protocol):
    settings: Settings

    def describe(self, settings: Settings) -> dict[str, Any]: ...

    def stream(self, documents: Iterable[Document], **settings: Any) -> Iterator[Record]: ...

    def distributions(
        self, document: Document, **settings: Any
    ) -> tuple[list[str], Distributions]: ...

    def remembering_sources(self) -> AbstractContextManager[None]: ...
