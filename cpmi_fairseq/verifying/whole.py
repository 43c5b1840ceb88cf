"""Summarizing a document of any length: each part by itself, and then a choice of sentences."""

import dataclasses
import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from cpmi_fairseq.checkpoints.source_format import ModelInput
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.core.settings import Settings
from cpmi_fairseq.corpus.alignment import align
from cpmi_fairseq.decoding.generator import CpmiGenerator
from cpmi_fairseq.decoding.requests import Request, flexible_request
from cpmi_fairseq.decoding.samples import TRACE_FIELDS, record_of
from cpmi_fairseq.decoding.streaming import request_batches
from cpmi_fairseq.engine.remembering import remembering_sources
from cpmi_fairseq.text.cohesion import is_finished
from cpmi_fairseq.text.segments import claims
from cpmi_fairseq.text.transcripts import is_transcript, tidied
from cpmi_fairseq.verifying.combining import Candidate, choose
from cpmi_fairseq.verifying.parts import split

PER_TOKEN = ("tokens", *TRACE_FIELDS)
# However long the whole summary may be, a part is asked for no more than this.
_MOST_TOKENS_A_PART = 140
# These sentences of the document itself compete with those that the model writes.
_OPENING_SENTENCES, _OPENING_CHARACTERS = 3, 3000


class PartStore(Protocol):
    """Keeps the summaries of parts, so that a run that is killed need not write them again."""

    def get(self, key: str) -> Record | None: ...

    def put(self, key: str, record: Record, done: int, total: int) -> None:
        """`done` of the document's `total` parts are now written."""


@dataclass(frozen=True)
class Piece:
    """A sentence of a combined summary, the part that it came from, and its per-token fields."""

    text: str
    source: ModelInput
    trace: dict[str, list[Any]]


@dataclass(frozen=True)
class WholeReader:
    """`description` is the run's, and tells its stored parts from those of another run."""

    generator: CpmiGenerator
    description: dict[str, Any]
    batch_size: int | None = None
    store: PartStore | None = None

    def pieces(self, document: str, max_len: int) -> list[Piece]:
        sources = self.sources(document)
        records = self.part_summaries(sources)
        written = [
            piece for pair in zip(records, sources, strict=True) for piece in _pieces_of(*pair)
        ]
        pieces = [piece for piece in written if is_finished(piece.text)] or written
        # A meeting opens with small talk, and most other texts with their subject.
        is_prose = not is_transcript(document)
        if is_prose:
            quotes = (Piece(text, sources[0], {}) for text in _opening_sentences(document))
            pieces = [each for each in quotes if self._size(each) <= max_len] + pieces
        candidates = [Candidate(each.text, self._size(each)) for each in pieces]
        chosen = [pieces[n] for n in choose(tidied(document), candidates, max_len, is_prose)]
        with remembering_sources(self.generator.models.summarizers):
            return [each if each.trace else self.scored(each.text, each.source) for each in chosen]

    def scored(self, text: str, source: ModelInput) -> Piece:
        """A sentence that the model did not write, with the figures it would have had."""
        trace = trace_of(self.generator, source, text)
        return Piece(text, source, {name: values[:-1] for name, values in trace.items()})

    def sources(self, document: str) -> list[ModelInput]:
        """Each part as the model reads it. Its `text`, which the penalties read, is the whole."""
        source_format = self.generator.models.source_format
        encode = source_format.vocabulary.encode
        parts = split(tidied(document), lambda text: len(encode(text)), source_format.room)
        return [dataclasses.replace(source_format.wrap(part), text=document) for part in parts]

    def part_summaries(self, sources: Sequence[ModelInput]) -> list[Record]:
        generator, store = self.generator, self.store
        # A transcript is read tidied, so that is what its stored parts belong to.
        run = json.dumps([self.description, tidied(sources[0].text) if sources else ""]).encode()
        digest = hashlib.sha256(run).hexdigest()[:16]
        keys = [f"{digest}-{number}" for number in range(len(sources))]
        records = {n: found for n, key in enumerate(keys) if store and (found := store.get(key))}
        todo = [number for number in range(len(sources)) if number not in records]
        requests = (self._request(sources[number]) for number in todo)
        batches = request_batches(generator, requests, self.batch_size)
        written = (ranked[0] for batch in batches for ranked in generator.write(batch))
        for number, best in zip(todo, written, strict=True):
            records[number] = record_of(best, generator.models.vocabulary)
            if store:
                store.put(keys[number], records[number], len(records), len(sources))
        return [records[number] for number in range(len(sources))]

    def _size(self, piece: Piece) -> int:
        """Its tokens, which may differ with its place in the summary."""
        models = self.generator.models
        written = piece.trace.get("tokens") or models.encode_summary(piece.text)
        return max(len(written), len(models.vocabulary.encode(f" {piece.text}")))

    def _request(self, source: ModelInput) -> Request:
        # A minimum that the user gave is for the whole summary, so a part has the model's own.
        own = self.generator.models.card.generation
        longest = min(self.generator.request(source).max_len, _MOST_TOKENS_A_PART)
        return flexible_request(
            source, own.get("min_len", 1), longest, own.get("max_len", Settings.max_len)
        )


def trace_of(generator: CpmiGenerator, source: ModelInput, text: str) -> dict[str, list[Any]]:
    """The per-token fields of `text` and its end, as if the model had written it."""
    models = generator.models
    try:
        scored = generator.scorer.as_generated(source, models.encode_summary(text))
    except CpmiError:  # A source's only sentence, quoted, can be longer than the model writes.
        return {name: [] for name in PER_TOKEN}
    record = record_of(scored, models.vocabulary)
    return {name: getattr(record, name) for name in PER_TOKEN}


def combined(pieces: Sequence[Piece], end_token: str) -> Record:
    """The end token was never scored for this summary, so its figures are 0."""
    end: dict[str, Any] = {**dict.fromkeys(PER_TOKEN, 0.0), "tokens": end_token, "gated": False}
    trace: dict[str, Any] = {
        name: [*(value for piece in pieces for value in piece.trace[name]), end[name]]
        for name in PER_TOKEN
    }
    return Record("", " ".join(piece.text for piece in pieces), **trace)


def _opening_sentences(document: str) -> list[str]:
    # The last one may have been cut in two.
    whole_ones = claims(document[:_OPENING_CHARACTERS])[:-1]
    texts = (" ".join(each.text.split()) for each in whole_ones[:_OPENING_SENTENCES])
    return list(filter(is_finished, texts))


def _pieces_of(record: Record, source: ModelInput) -> Iterator[Piece]:
    starts = [start for start, _ in align(record.tokens[:-1], record.summary).spans]
    for sentence in claims(record.summary):
        own = [n for n, start in enumerate(starts) if sentence.start <= start < sentence.end]
        trace = {name: [getattr(record, name)[n] for n in own] for name in PER_TOKEN}
        yield Piece(" ".join(sentence.text.split()), source, trace)
