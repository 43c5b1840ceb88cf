"""Summarizing a document of any length: split it, draft each part, and choose sentences."""

import dataclasses
import hashlib
import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Protocol

from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.text.cohesion import is_finished
from cpmi_fairseq.text.prose import prose_of
from cpmi_fairseq.text.segments import claims
from cpmi_fairseq.text.transcripts import is_transcript, tidied
from cpmi_fairseq.text.words import content_stems
from cpmi_fairseq.verifying.drafts import Correction, Draft
from cpmi_fairseq.writers.choosing import STATES_ITS_PURPOSE, Candidate, choose
from cpmi_fairseq.writers.instructions import Style
from cpmi_fairseq.writers.splitting import split
from cpmi_fairseq.writers.writer import Assignment, Writer, tokens_in, words_in

# The document's own first sentences, and its statement of purpose, compete with the model's.
_OPENING_SENTENCES, _OPENING_CHARACTERS = 3, 6000


class PartStore(Protocol):
    """Keeps the summaries of parts, so that a run that is killed need not write them again."""

    def get(self, key: str) -> Record | None: ...

    def put(self, key: str, record: Record, done: int, total: int) -> None:
        """`done` of the document's `total` parts are now written."""


@dataclass(frozen=True)
class WholeWriter:
    """Has `writer` read all of each document, in parts where it does not fit."""

    writer: Writer
    store: PartStore | None = None
    style: Style = Style()  # noqa: RUF009

    def draft(self, assignments: Iterable[Assignment]) -> Iterator[list[Draft]]:
        """A long document is a batch of its own, so that it is stored as soon as it is done."""
        runs = itertools.groupby(assignments, lambda each: self.writer.fits(each.document))
        for fits, run in runs:
            if fits:
                yield from self.writer.draft(run)
            else:
                yield from ([self.in_parts(each.document)] for each in run)

    def correct(self, corrections: Sequence[Correction]) -> list[list[str]]:
        """Of a long document, the writer reads the part that the sentence came from."""
        parts_of = cache(self._parts)

        def narrowed(asked: Correction) -> Correction:
            if part := asked.draft.parts.get(asked.sentence):
                # The sentences before it came from other parts, so it starts afresh.
                return dataclasses.replace(asked, part=part, before="")
            if self.writer.fits(asked.draft.document):
                return asked
            words, parts = content_stems(asked.sentence), parts_of(asked.draft.document)
            part = max(parts, key=lambda each: len(words & content_stems(each)))
            return dataclasses.replace(asked, part=part)

        return self.writer.correct(list(map(narrowed, corrections)))

    def _parts(self, document: Document) -> list[str]:
        return split(tidied(prose_of(document)), self.writer.count_tokens, self.writer.room)

    def in_parts(self, document: Document) -> Draft:
        parts, style = self._parts(document), self.style
        max_len = min(self.writer.max_len, tokens_in(style.words) or self.writer.max_len)
        records = self._summaries_of(parts, document)
        if failed := next((each for each in records if each.error), None):
            return Draft(document, failed, True)
        written = [
            self._candidate(sentence.text, part, opens=not sentence.start)
            for part, record in zip(parts, records, strict=True)
            for sentence in claims(record.summary)
        ]
        candidates = [each for each in written if is_finished(each.text)] or written
        # A meeting opens with small talk, and most other texts with their subject.
        text = prose_of(document)
        favours_opening = not (is_transcript(text) or style.focus)
        if favours_opening and parts:
            quotes = (self._candidate(each, parts[0], True) for each in _opening(text))
            candidates = [each for each in quotes if each.size <= max_len] + candidates
        places = choose(tidied(text), candidates, max_len, favours_opening, style.focus)
        chosen = [candidates[place] for place in places]
        marker, gap = ("- ", "\n") if style.bullets else ("", " ")
        record = Record(
            "",
            gap.join(marker + each.text for each in chosen),
            unfinished=bool(chosen) and not is_finished(chosen[-1].text),
            warnings=next((each.warnings for each in records if each.warnings), []),
            drafts=[each.trace() for each in records],
        )
        origins = {each.text: each.part for each in chosen}
        return Draft(document, record, True, words_in(max_len), origins)

    def _candidate(self, sentence: str, part: str, opens: bool) -> Candidate:
        text = " ".join(sentence.split())
        # A summary's first word has no space before it, and may then take more tokens.
        spellings = [f" {text}", text] if opens else [f" {text}"]
        return Candidate(text, max(map(self.writer.count_tokens, spellings)), part)

    def _summaries_of(self, parts: Sequence[str], document: Document) -> list[Record]:
        store, run = self.store, json.dumps([self.writer.describe(), prose_of(document)]).encode()
        digest = hashlib.sha256(run).hexdigest()[:16]
        keys = [f"{digest}-{number}" for number in range(len(parts))]
        records = {n: found for n, key in enumerate(keys) if store and (found := store.get(key))}
        todo = [number for number in range(len(parts)) if number not in records]
        batches = self.writer.draft(Assignment(document, parts[number]) for number in todo)
        for number, draft in zip(todo, itertools.chain.from_iterable(batches), strict=True):
            records[number] = draft.record
            if store and not draft.record.error:
                store.put(keys[number], draft.record, len(records), len(parts))
        return [records[number] for number in range(len(parts))]


def _opening(text: str) -> list[str]:
    # The last sentence may have been cut in two.
    whole_ones = claims(text[:_OPENING_CHARACTERS])[:-1]
    purpose = [
        each for each in whole_ones[_OPENING_SENTENCES:] if STATES_ITS_PURPOSE.match(each.text)
    ]
    chosen = [*whole_ones[:_OPENING_SENTENCES], *purpose[:1]]
    return [each.text for each in chosen if is_finished(each.text)]
