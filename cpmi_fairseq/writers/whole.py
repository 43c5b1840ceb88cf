"""Summarizing documents of any length: those that are too long go to the writer in parts."""

import dataclasses
import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

from cpmi_fairseq.text.words import content_stems
from cpmi_fairseq.verifying.drafts import Correction, Draft
from cpmi_fairseq.writers.instructions import Style
from cpmi_fairseq.writers.long_document import LongDocument, PartStore, parts_of
from cpmi_fairseq.writers.writer import Assignment, Writer


class _ShortDocument:
    def __init__(self, assignment: Assignment) -> None:
        self.assignments, self.is_done = [assignment], False

    def take(self, draft: Draft) -> None:
        self._draft, self.is_done = draft, True

    def draft(self) -> Draft:
        return self._draft


@dataclass(frozen=True)
class WholeWriter:
    """Has `writer` read all of each document, in parts where it does not fit."""

    writer: Writer
    store: PartStore | None = None
    style: Style = Style()  # noqa: RUF009

    def draft(self, assignments: Iterable[Assignment]) -> Iterator[list[Draft]]:
        """Parts share the writer's batches with other documents, so that the batches stay full."""
        waiting: deque[_ShortDocument | LongDocument] = deque()

        def asked() -> Iterator[Assignment]:
            for each in assignments:
                waiting.append(
                    _ShortDocument(each)
                    if self.writer.fits(each.document)
                    else LongDocument(each.document, self.writer, self.store, self.style)
                )
                yield from waiting[-1].assignments

        # The last round is for documents that were wholly in the store.
        for batch in itertools.chain(self.writer.draft(asked()), [[]]):
            for draft in batch:
                next(each for each in waiting if not each.is_done).take(draft)
            finished = []
            while waiting and waiting[0].is_done:
                finished.append(waiting.popleft().draft())
            if finished:
                yield finished

    def correct(self, corrections: Sequence[Correction]) -> list[list[str]]:
        """Of a long document, the writer reads the part that the sentence came from."""
        parts_in = cache(partial(parts_of, writer=self.writer))

        def narrowed(asked: Correction) -> Correction:
            if part := asked.draft.parts.get(asked.sentence):
                # The sentences before it came from other parts, so it starts afresh.
                return dataclasses.replace(asked, part=part, before="")
            if self.writer.fits(asked.draft.document):
                return asked
            words, parts = content_stems(asked.sentence), parts_in(asked.draft.document)
            part = max(parts, key=lambda each: len(words & content_stems(each)))
            return dataclasses.replace(asked, part=part)

        return self.writer.correct(list(map(narrowed, corrections)))
