"""The writer that asks a chat server, several requests at a time."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from multiprocessing.pool import ThreadPool
from typing import Any, TypeVar

from cpmi_fairseq.checkpoints.source_format import filled
from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.core.settings import Settings
from cpmi_fairseq.text.prose import prose_of
from cpmi_fairseq.verifying.drafts import Correction, Draft
from cpmi_fairseq.writers.chat_server import ChatServer, NoAnswerError, TooLongError
from cpmi_fairseq.writers.instructions import (
    CORRECTION_SLACK_TOKENS,
    Style,
    correction_in,
    correction_prompt,
)
from cpmi_fairseq.writers.whole import WholeWriter
from cpmi_fairseq.writers.writer import Assignment, words_in

REQUESTS_AT_ONCE = 4
# A server does not say how much it reads. This much is tried, and less if that is too long.
_USUAL_ROOM, _LEAST_ROOM = 24_000, 200
_TOKEN = re.compile(r"[A-Za-z]{1,7}|\d{1,3}|\S")

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class ServedWriter:
    server: ChatServer
    settings: Settings
    at_once: int = REQUESTS_AT_ONCE

    @property
    def room(self) -> int:
        return self.settings.max_source_tokens or _USUAL_ROOM

    @property
    def max_len(self) -> int:
        return self.settings.max_len

    def count_tokens(self, text: str) -> int:
        """An estimate, since the server's tokenizer is not known."""
        return len(_TOKEN.findall(text))

    def fits(self, document: Document) -> bool:
        return self.count_tokens(prose_of(document)) <= self.room

    def draft(self, assignments: Iterable[Assignment]) -> Iterator[list[Draft]]:
        """A request that fails gives an empty draft with an `error`."""
        asked = iter(assignments)
        # No request runs while a batch is verified, so its corrections keep within the limit.
        while batch := list(itertools.islice(asked, 2 * self.at_once)):
            yield self._side_by_side(self._draft, batch)

    def correct(self, corrections: Sequence[Correction]) -> list[list[str]]:
        return self._side_by_side(self._correct, corrections)

    def describe(self) -> dict[str, Any]:
        return self.server.describe(self.settings)

    def _draft(self, assignment: Assignment) -> Draft:
        document, style = assignment.document, Style.of(self.settings)
        text, record = assignment.part or prose_of(document), Record("", "")
        try:
            if text.strip():
                prompt = filled(style.prompt(self.settings.prompt), text)
                answer = self.server.ask(prompt, self.max_len)
                record = Record("", answer.text, unfinished=answer.is_cut)
        except NoAnswerError as error:
            smaller = self.count_tokens(text) * 3 // 5
            if isinstance(error, TooLongError) and smaller >= _LEAST_ROOM:
                narrower = replace(self.settings, max_source_tokens=smaller)
                writer = WholeWriter(ServedWriter(self.server, narrower, 1), style=style)
                (draft,) = itertools.chain(*writer.draft([Assignment(Document("", text))]))
                return replace(draft, document=document)
            record = Record("", "", error=str(error))
        return Draft(document, record, True, style.words or words_in(self.max_len))

    def _correct(self, asked: Correction) -> list[str]:
        """Without an answer the sentence is quoted or dropped, as it is with no writer."""
        prompt = correction_prompt(asked)
        try:
            room = 2 * self.count_tokens(asked.sentence) + CORRECTION_SLACK_TOKENS
            return (
                correction_in(self.server.ask(prompt, room).text, asked.sentence) if prompt else []
            )
        except NoAnswerError:
            return []

    def _side_by_side(
        self, work: Callable[[_Item], _Result], items: Sequence[_Item]
    ) -> list[_Result]:
        """Unlike an executor's, this pool's threads do not keep Ctrl-C waiting for the server."""
        with ThreadPool(self.at_once) as pool:
            return list(pool.imap(work, items))
