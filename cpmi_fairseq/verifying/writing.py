"""Summarizing with `whole` or `verify`: drafts first, and then the check of each sentence."""

import dataclasses
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from cpmi_fairseq.checkpoints.source_format import ModelInput
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.core.settings import Settings
from cpmi_fairseq.decoding.decoders import Decoders
from cpmi_fairseq.decoding.requests import Request
from cpmi_fairseq.decoding.streaming import batch_records, request_batches
from cpmi_fairseq.engine.remembering import remembering_sources
from cpmi_fairseq.text.cohesion import is_finished
from cpmi_fairseq.verifying.checking import Draft, check_all
from cpmi_fairseq.verifying.editing import KEPT, EditedSummary
from cpmi_fairseq.verifying.gate import Gate
from cpmi_fairseq.verifying.mending import Rewrite
from cpmi_fairseq.verifying.rewriting import Rewriter, rewriting_generator
from cpmi_fairseq.verifying.whole import (
    PER_TOKEN,
    PartStore,
    Piece,
    WholeReader,
    combined,
    trace_of,
)

WORDS_A_TOKEN = 0.75


@dataclass
class _Written:
    """`pieces` are the sentences of a long document's summary; other summaries have none."""

    request: Request
    record: Record
    pieces: list[Piece] = field(default_factory=list)

    def piece_at(self, start: int) -> Piece:
        for piece in self.pieces:
            start -= len(piece.text) + 1
            if start < 0:
                break
        return piece


class CheckedWriter:
    """With no `gate`, sentences are not checked, and long documents are only read whole."""

    def __init__(
        self,
        decoders: Decoders,
        settings: Settings,
        gate: Gate | None,
        batch_size: int | None,
        store: PartStore | None,
    ) -> None:
        self._decoders, self._settings, self._gate = decoders, settings, gate
        self._batch_size = batch_size
        # Choosing among whole summaries by their risk gives way to checking each sentence.
        unrated = decoders.text_generator(settings, review=None, retry=None)
        self._generator = unrated if gate else decoders.text_generator(settings)
        self._reader = WholeReader(unrated, decoders.describe(settings), batch_size, store)

    def records(self, texts: Iterable[str]) -> Iterator[Record]:
        generator = self._generator
        requests = (generator.request(generator.models.source_format.wrap(text)) for text in texts)
        for batch in request_batches(generator, requests, self._batch_size):
            for run in _ending_in_long_ones(batch):
                yield from self._batch(run)

    def _batch(self, batch: list[Request]) -> list[Record]:
        fitting = [request for request in batch if not request.source.truncated]
        long_ones = [self._long(request) for request in batch[len(fitting) :]]
        with remembering_sources(self._generator.models.summarizers if self._gate else ()):
            records = batch_records(self._generator, fitting)
            written = [*map(_Written, fitting, records), *long_ones]
            return self._checked(written, self._gate) if self._gate else [w.record for w in written]

    def _long(self, request: Request) -> _Written:
        source, models = request.source, self._generator.models
        pieces = self._reader.pieces(source.text, request.max_len)
        record = combined(pieces, models.vocabulary.spell(models.vocabulary.stops[0]))
        record.warnings = list(source.warnings)
        record.unfinished = bool(pieces) and not is_finished(pieces[-1].text)
        if not self._gate:
            rating = self._decoders.reviewer(self._settings).rate(source.text, record.summary)
            record = dataclasses.replace(record, **rating)
        return _Written(request, record, pieces)

    def _checked(self, written: list[_Written], gate: Gate) -> list[Record]:
        def context(place: int, rewrite: Rewrite) -> tuple[ModelInput, str]:
            own = written[place]
            if not own.pieces:
                return own.request.source, rewrite.before
            return own.piece_at(rewrite.replaced.start).source, ""

        drafts = [
            Draft(
                each.request.source.text,
                each.record.summary,
                is_ours=True,
                is_cut=each.record.unfinished,
                most_words=int(WORDS_A_TOKEN * self._settings.max_len),
            )
            for each in written
        ]
        generator = rewriting_generator(self._decoders, self._settings)
        rewriter = Rewriter(generator, context, self._batch_size)
        edited = check_all(drafts, gate, self._settings.mend_tries, rewriter)
        return [self._record(*pair, gate) for pair in zip(written, edited, strict=True)]

    def _record(self, written: _Written, edited: EditedSummary, gate: Gate) -> Record:
        fields = edited.fields()
        if not written.request.source.text.strip():
            fields["risk"] = 0.0
        fields.update(risk_by=gate.signature, unfinished=False)
        if self._settings.review_above < math.inf:
            fields["review"] = fields["risk"] > self._settings.review_above
        if edited.is_changed and edited.kept:
            fields |= self._trace(written, edited)
        return dataclasses.replace(written.record, **fields)

    def _trace(self, written: _Written, edited: EditedSummary) -> dict[str, Any]:
        """The per-token fields of the changed summary, as if the model had written it."""
        if not written.pieces:
            return trace_of(self._generator, written.request.source, edited.text)
        pieces = []
        for outcome in edited.outcomes:
            piece = written.piece_at(outcome.original.start)
            if outcome.action == KEPT and outcome.original.text == piece.text:
                pieces.append(piece)
            elif outcome.verdict:
                pieces.append(self._reader.scored(outcome.verdict.text, piece.source))
        record = combined(pieces, written.record.tokens[-1])
        return {name: getattr(record, name) for name in PER_TOKEN}


def _ending_in_long_ones(batch: Sequence[Request]) -> Iterator[list[Request]]:
    """The batch in runs that hold one long document at most, so that each is stored once done."""
    run: list[Request] = []
    for request in batch:
        run.append(request)
        if request.source.truncated:
            yield run
            run = []
    if run:
        yield run
