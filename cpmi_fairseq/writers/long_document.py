"""A document that a writer cannot read at once: its parts, and one summary from theirs."""

import hashlib
import json
from typing import Protocol

from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.text.cohesion import is_finished
from cpmi_fairseq.text.prose import prose_of
from cpmi_fairseq.text.segments import claims
from cpmi_fairseq.text.transcripts import is_transcript, tidied
from cpmi_fairseq.verifying.drafts import Draft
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


def parts_of(document: Document, writer: Writer) -> list[str]:
    return split(tidied(prose_of(document)), writer.count_tokens, writer.room)


class LongDocument:
    """`assignments` are the parts that the store lacks. `take` must get their drafts in order."""

    def __init__(
        self, document: Document, writer: Writer, store: PartStore | None, style: Style
    ) -> None:
        self._document, self._writer, self._store, self._style = document, writer, store, style
        self._parts = parts_of(document, writer)
        run = json.dumps([writer.describe(), prose_of(document)]).encode()
        digest = hashlib.sha256(run).hexdigest()[:16]
        self._keys = [f"{digest}-{number}" for number in range(len(self._parts))]
        self._records = [None if store is None else store.get(key) for key in self._keys]
        self.assignments = [
            Assignment(document, part)
            for part, record in zip(self._parts, self._records, strict=True)
            if record is None
        ]

    @property
    def is_done(self) -> bool:
        return None not in self._records

    def take(self, draft: Draft) -> None:
        number, total = self._records.index(None), len(self._records)
        self._records[number] = draft.record
        if self._store is not None and not draft.record.error:
            done = total - self._records.count(None)
            self._store.put(self._keys[number], draft.record, done, total)

    def draft(self) -> Draft:
        document, parts, style, writer = self._document, self._parts, self._style, self._writer
        records = [each for each in self._records if each is not None]
        if failed := next((each for each in records if each.error), None):
            return Draft(document, failed, True)
        max_len = min(writer.max_len, tokens_in(style.words) or writer.max_len)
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
        return Candidate(text, max(map(self._writer.count_tokens, spellings)), part)


def _opening(text: str) -> list[str]:
    # The last sentence may have been cut in two.
    whole_ones = claims(text[:_OPENING_CHARACTERS])[:-1]
    purpose = [
        each for each in whole_ones[_OPENING_SENTENCES:] if STATES_ITS_PURPOSE.match(each.text)
    ]
    chosen = [*whole_ones[:_OPENING_SENTENCES], *purpose[:1]]
    return [each.text for each in chosen if is_finished(each.text)]
