"""The writer that runs a model here, through fairseq's search."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from cpmi_fairseq.checkpoints.source_format import ModelInput
from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.presets import PRESETS
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.core.settings import DOCUMENT, Settings
from cpmi_fairseq.decoding.decoders import Decoders
from cpmi_fairseq.decoding.generator import CpmiGenerator
from cpmi_fairseq.decoding.requests import Request, flexible_request
from cpmi_fairseq.decoding.samples import Hypothesis, record_of
from cpmi_fairseq.engine.batching import batches, memory_budget, most_documents
from cpmi_fairseq.engine.remembering import remembering_sources
from cpmi_fairseq.text.prose import prose_of
from cpmi_fairseq.text.segments import segments
from cpmi_fairseq.verifying.drafts import Correction, Draft
from cpmi_fairseq.writers.instructions import (
    CORRECTION_SLACK_TOKENS,
    Style,
    correction_in,
    correction_prompt,
)
from cpmi_fairseq.writers.writer import Assignment, words_in

# However long the whole summary may be, a part is asked for no more than this.
_MOST_TOKENS_A_PART = 140
_MOST_TOKENS_A_SENTENCE = 70


class LocalWriter:
    """Batches hold `batch_size` documents, or by default what fits the device's memory budget."""

    def __init__(self, decoders: Decoders, settings: Settings, batch_size: int | None = None):
        self._decoders, self._settings, self._batch_size = decoders, settings, batch_size
        self._style, self._is_chat = Style.of(settings), decoders.models.source_format.is_chat
        if any(self._style) and not self._is_chat:
            asked = next(name for name, value in self._style._asdict().items() if value)
            raise CpmiError(f"{asked} needs a chat model; this one follows no instructions")
        styled = dataclasses.replace(settings, prompt=self._style.prompt(settings.prompt))
        self._generator = decoders.text_generator(styled)
        self._models = self._generator.models
        self.room = self._models.source_format.room
        self.max_len = min(settings.max_len, self._models.max_summary_tokens)

    def count_tokens(self, text: str) -> int:
        return len(self._models.source_format.vocabulary.encode(text))

    def fits(self, document: Document) -> bool:
        return not self._input(document, None).truncated

    def draft(self, assignments: Iterable[Assignment]) -> Iterator[list[Draft]]:
        most_words = self._style.words or words_in(self._settings.max_len)
        asked, answered = itertools.tee(assignments)
        for batch in self._batches(map(self._draft_request, asked)):
            # Drafts are verified before the next batch is asked for, so their corrections can
            # use the encoder's work on this one.
            with remembering_sources(self._models.summarizers if self._settings.verify else ()):
                yield [
                    Draft(next(answered).document, record, is_ours=True, most_words=most_words)
                    for record in self._records(batch)
                ]

    def correct(self, corrections: Sequence[Correction]) -> list[list[str]]:
        if self._is_chat:
            return self._correct_by_instruction(corrections)
        requests = {
            place: request
            for place, asked in enumerate(corrections)
            if not asked.objection
            if (request := self._correction_request(asked)).max_len > request.min_len
        }
        written = self._written(self._generator, requests)
        return [
            self._next_sentences(written.get(n, []), each) for n, each in enumerate(corrections)
        ]

    def describe(self) -> dict[str, Any]:
        return self._decoders.describe(self._settings)

    def _correct_by_instruction(self, corrections: Sequence[Correction]) -> list[list[str]]:
        plain = {**PRESETS["beam"], "prompt": DOCUMENT, "beam": 1, "no_repeat_ngram_size": 0}
        generator = self._decoders.text_generator(self._settings.updated(plain))
        models, requests = generator.models, {}
        for place, asked in enumerate(corrections):
            if prompt := correction_prompt(asked):
                source = models.source_format.wrap(prompt)
                room = self.count_tokens(asked.sentence) + CORRECTION_SLACK_TOKENS
                if not source.truncated:
                    requests[place] = Request(source, 1, min(room, models.room_after(source)))
        replies = {
            place: record_of(ranked[0], models.vocabulary).summary
            for place, ranked in self._written(generator, requests).items()
        }
        return [
            correction_in(replies.get(n, ""), each.sentence) for n, each in enumerate(corrections)
        ]

    def _written(
        self, generator: CpmiGenerator, requests: dict[int, Request]
    ) -> dict[int, list[Hypothesis]]:
        written = (
            each for batch in self._batches(requests.values()) for each in generator.write(batch)
        )
        return dict(zip(requests, written, strict=True))

    def _batches(self, requests: Iterable[Request]) -> Iterator[list[Request]]:
        models, beam = self._models, self._generator.beam_size
        return batches(
            requests,
            lambda request: models.bytes_needed(len(request.source.tokens), beam, request.max_len),
            memory_budget(models.device) if self._batch_size is None else float("inf"),
            self._batch_size or most_documents(models.device, beam),
            padded=models.pads_sources,
        )

    def _input(self, document: Document, part: str | None) -> ModelInput:
        """The model reads the part, if there is one. The penalties read the whole document."""
        text = prose_of(document)
        return dataclasses.replace(self._models.source_format.wrap(part or text), text=text)

    def _draft_request(self, assignment: Assignment) -> Request:
        source = self._input(assignment.document, assignment.part)
        if assignment.part is None:
            return self._generator.request(source)
        # A minimum that the user gave is for the whole summary, so a part has the model's own.
        own, longest = self._models.card.generation, self._generator.request(source).max_len
        return flexible_request(
            source,
            own.get("min_len", 1),
            min(longest, _MOST_TOKENS_A_PART),
            own.get("max_len", Settings.max_len),
        )

    def _records(self, batch: Sequence[Request]) -> list[Record]:
        """The best summary for each request. An empty document gets an empty one."""
        filled = list(filter(_has_text, batch))
        written = iter(self._generator.write(filled) if filled else ())
        return [
            record_of(next(written)[0], self._models.vocabulary)
            if _has_text(request)
            else Record("", "")
            for request in batch
        ]

    def _correction_request(self, asked: Correction) -> Request:
        models, source = self._models, self._input(asked.draft.document, asked.part)
        earlier = len(models.encode_summary(asked.before.rstrip()))
        prefix = models.encode_summary((asked.before + asked.opening).rstrip(" "))
        longest = min(earlier + _MOST_TOKENS_A_SENTENCE, models.room_after(source))
        barred = self._barred(asked.barred, source, prefix)
        # An opening is no sentence yet, so the model may not stop at it.
        shortest = len(prefix) + bool(asked.opening or not prefix)
        return Request(source, shortest, longest, False, prefix, barred, sentence_from=earlier)

    def _barred(
        self, words: Sequence[str], source: ModelInput, prefix: list[int]
    ) -> list[list[int]]:
        """Bars a word's first token: everywhere if the source lacks it, else after the prefix.

        Barring a word's last token would leave the model to misspell it.
        """
        vocabulary, used = self._models.vocabulary, set(source.tokens)
        barred = []
        for word in words:
            tokens = vocabulary.encode(f"a {word}" if prefix else word)
            tokens = tokens[len(vocabulary.encode("a")) if prefix else 0 :]
            spelt = [n for n, token in enumerate(tokens) if vocabulary.surfaces[token].strip()]
            if spelt:
                phrase = tokens[: spelt[0] + 1]
                barred.append([*prefix[-2:], *phrase] if phrase[-1] in used else phrase)
        return barred

    def _next_sentences(self, ranked: list[Hypothesis], asked: Correction) -> list[str]:
        """The first sentence that each hypothesis adds to the text before it."""
        text_of = self._models.vocabulary.text
        skip = len(text_of(self._models.encode_summary(asked.before.rstrip())))
        texts = (text_of(each["tokens"].tolist())[skip:] for each in ranked)
        firsts = (found[0] for found in map(segments, texts) if found)
        # After a quote from a dialogue, a model may go on with the dialogue.
        return [each.text for each in firsts if not each.speaker]


def _has_text(request: Request) -> bool:
    return request.source.length > 0 and not request.source.text.isspace()
