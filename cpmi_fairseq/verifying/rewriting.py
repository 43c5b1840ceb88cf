"""Having the summarizer write one sentence again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from cpmi_fairseq.checkpoints.source_format import ModelInput
from cpmi_fairseq.core.presets import preset_changes
from cpmi_fairseq.core.settings import PENALTY, PRIOR, Settings, fields_in
from cpmi_fairseq.decoding.decoders import Decoders
from cpmi_fairseq.decoding.generator import CpmiGenerator
from cpmi_fairseq.decoding.requests import Request
from cpmi_fairseq.decoding.streaming import request_batches
from cpmi_fairseq.text.segments import segments
from cpmi_fairseq.text.words import content_stems
from cpmi_fairseq.verifying.checking import Draft
from cpmi_fairseq.verifying.mending import Rewrite
from cpmi_fairseq.verifying.whole import WholeReader

_MOST_TOKENS_A_SENTENCE = 70


def rewriting_generator(decoders: Decoders, settings: Settings) -> CpmiGenerator:
    """The generator of second tries: `mend_preset`'s rule, with `retry_penalty` on top."""
    rule = preset_changes(settings.mend_preset or None)
    rule = {name: rule[name] for name in rule.keys() & fields_in(PRIOR, PENALTY).keys()}
    return decoders.text_generator(decoders.settings(rule, start=settings).second_try, review=None)


def rewriter_for(drafts: Sequence[Draft], decoders: Decoders, settings: Settings) -> "Rewriter":
    """For summaries from elsewhere. Of a long document, the model reads the part that fits best."""
    generator = rewriting_generator(decoders, settings)
    reader = WholeReader(generator, {})

    @cache
    def parts_of(document: str) -> list[tuple[ModelInput, set[str]]]:
        source_format = generator.models.source_format
        source = source_format.wrap(document)
        parts = reader.sources(document) if source.truncated else [source]
        return [(each, content_stems(source_format.vocabulary.text(each.tokens))) for each in parts]

    def context(place: int, rewrite: Rewrite) -> tuple[ModelInput, str]:
        draft = drafts[place]
        words = content_stems(rewrite.replaced.text)
        source, _ = max(parts_of(draft.document), key=lambda part: len(words & part[1]))
        return source, rewrite.before

    return Rewriter(generator, context)


@dataclass(frozen=True)
class Rewriter:
    """A Writer. `context(place, rewrite)` gives a source, and the text to go on from."""

    generator: CpmiGenerator
    context: Callable[[int, Rewrite], tuple[ModelInput, str]]
    batch_size: int | None = None

    def __call__(self, asked: list[tuple[int, Rewrite]]) -> list[list[str]]:
        contexts = [self.context(*each) for each in asked]
        requests = [
            self._request(*context, rewrite)
            for context, (_, rewrite) in zip(contexts, asked, strict=True)
        ]
        possible = (request for request in requests if request.max_len > request.min_len)
        written = (
            ranked
            for batch in request_batches(self.generator, possible, self.batch_size)
            for ranked in self.generator.write(batch)
        )
        models, answers = self.generator.models, []
        for request, (_, before) in zip(requests, contexts, strict=True):
            skip = len(models.vocabulary.text(models.encode_summary(before.rstrip())))
            ranked = next(written) if request.max_len > request.min_len else []
            texts = (models.vocabulary.text(each["tokens"].tolist())[skip:] for each in ranked)
            firsts = (found[0] for found in map(segments, texts) if found)
            # After a quote from a dialogue, a model may go on with the dialogue.
            answers.append([each.text for each in firsts if not each.speaker])
        return answers

    def _request(self, source: ModelInput, before: str, rewrite: Rewrite) -> Request:
        models = self.generator.models
        earlier = len(models.encode_summary(before.rstrip()))
        prefix = models.encode_summary((before + rewrite.opening).rstrip(" "))
        longest = min(earlier + _MOST_TOKENS_A_SENTENCE, models.room_after(source))
        barred = self._barred(rewrite.barred, source, prefix)
        # An opening is no sentence yet, so the model may not stop at it.
        shortest = len(prefix) + bool(rewrite.opening or not prefix)
        return Request(source, shortest, longest, False, prefix, barred, sentence_from=earlier)

    def _barred(
        self, words: Sequence[str], source: ModelInput, prefix: list[int]
    ) -> list[list[int]]:
        """A word's first token, if the source has no use for it. Else only right after the prefix.

        Barring a word's last token would leave the model to misspell it.
        """
        vocabulary, used = self.generator.models.vocabulary, set(source.tokens)
        barred = []
        for word in words:
            tokens = vocabulary.encode(f"a {word}" if prefix else word)
            tokens = tokens[len(vocabulary.encode("a")) if prefix else 0 :]
            spelt = [n for n, token in enumerate(tokens) if vocabulary.surfaces[token].strip()]
            if spelt:
                phrase = tokens[: spelt[0] + 1]
                barred.append([*prefix[-2:], *phrase] if phrase[-1] in used else phrase)
        return barred
