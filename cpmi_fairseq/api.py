"""The Python door to the generator and the scorer."""

import dataclasses
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, reduce
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from cpmi_fairseq.checkpoints.checkpoint import Checkpoint
from cpmi_fairseq.checkpoints.locate import locate_lm, locate_summarizer, locate_tokenizer
from cpmi_fairseq.checkpoints.spelling import Spelling
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.presets import preset_changes
from cpmi_fairseq.core.records import Document, Record, check_text
from cpmi_fairseq.core.settings import (
    DEFAULT_LM,
    DEFAULT_MODEL,
    PENALTY,
    PRIOR,
    RISK,
    SELF,
    Settings,
)
from cpmi_fairseq.core.version import VERSION
from cpmi_fairseq.corpus.tokenizer import load_tokenizer
from cpmi_fairseq.decoding.assembly import Assembly
from cpmi_fairseq.decoding.generator import CpmiGenerator
from cpmi_fairseq.decoding.models import Models, load_prior
from cpmi_fairseq.decoding.samples import Hypothesis, to_record
from cpmi_fairseq.decoding.scorer import Passes
from cpmi_fairseq.engine.batching import batches, memory_budget, most_documents
from cpmi_fairseq.engine.choose import make_stepper
from cpmi_fairseq.engine.devices import pick_device
from cpmi_fairseq.engine.tuned import remembering_sources

Documents = Iterable[str | Document]


class Summarizer:
    """A summarizer and a language model, ready for text. Make one with `load`.

    Methods take the fields of `Settings` as keywords, which hold for that call alone.
    An instance serves one thread at a time.
    """

    def __init__(
        self, model: str, lm: str | None, precision: str, device: str | None, tuned: bool
    ) -> None:
        self._names = {"model": model, "lm": lm}
        self._precision = precision
        self._device = pick_device(device, precision)
        self._tuned = tuned
        self._checkpoint = checkpoint = locate_summarizer(model)
        self._source_dictionary, dictionary = checkpoint.dictionaries()
        self._tokenizer = load_tokenizer(*locate_tokenizer(checkpoint, dictionary))
        network = checkpoint.build(self._source_dictionary, dictionary)
        if not hasattr(network, "encoder"):
            raise CpmiError(f"{model}: is a language model, not a summarizer")
        left_pad = getattr(checkpoint.config.task, "left_pad_source", None) is not False
        stepper = make_stepper(
            network.to(self._device),
            precision,
            tuned=tuned,
            left_pad=left_pad,
            release=checkpoint.release,
        )
        self._models = Models([stepper], dictionary, checkpoint.card)
        sides = (Spelling(each, self._tokenizer) for each in (self._source_dictionary, dictionary))
        self._assembly = Assembly(self._models, next(sides), next(sides), precision)
        self._lm_checkpoint: Checkpoint | None = None
        self.settings = Settings().updated(checkpoint.card.generation)

    @classmethod
    def load(
        cls,
        model: str | Path = DEFAULT_MODEL,
        lm: str | Path | None = DEFAULT_LM,
        *,
        precision: str = "fp32",
        device: str | None = None,
        preset: str | Path | None = None,
        tuned: bool = True,
        **settings: Any,
    ) -> "Summarizer":
        """Each model is a Hugging Face name or folder, a model folder or a fairseq checkpoint.

        Keywords override `preset` (a name or a settings file), which overrides the model's own
        settings. The language model loads when it is first needed; `lm="self"` is the summarizer
        without its source. `tuned=False` runs the models through fairseq's own layers.
        """
        changes = preset_changes(preset)
        Settings().updated(changes).updated(settings)  # Refuse bad values before the slow part.
        summarizer = cls(str(model), None if lm is None else str(lm), precision, device, tuned)
        summarizer.settings = summarizer._chosen(changes, settings)
        summarizer._assembly.load_risk(summarizer.settings.risk_model)
        if summarizer.settings.uses_lm:
            summarizer._load_lm()
        return summarizer

    def summarize(
        self, documents: Documents, *, batch_size: int | None = None, **settings: Any
    ) -> list[Record]:
        """One record for each document, in order. An empty document gets an empty summary."""
        return list(self.stream(documents, batch_size=batch_size, **settings))

    def stream(
        self, documents: Documents, *, batch_size: int | None = None, **settings: Any
    ) -> Iterator[Record]:
        """`summarize`, holding one batch at a time. By default a batch fills a memory budget."""
        if batch_size is not None and batch_size < 1:
            raise CpmiError(f"batch_size must be at least 1, not {batch_size}")
        chosen = self._chosen(settings)
        description = self.describe(chosen)
        generator = self._generator(chosen)
        for batch in self._batches(_numbered(documents), generator, chosen, batch_size):
            filled = [(source, document.text) for _, document, source in batch if len(source) > 1]
            best = iter(generator.best_for(*zip(*filled, strict=True)) if filled else [])
            for index, document, source in batch:
                record = self._record(next(best)) if len(source) > 1 else Record("", "", risk=0.0)
                yield _labelled(record, index, document, description)

    def score(
        self, documents: Documents, summaries: Iterable[str] | None = None, **settings: Any
    ) -> list[Record]:
        """Per-token records of `summaries`, or else of each Document's own summary."""
        if summaries is not None:
            given = [document for _, document in _numbered(documents)]
            texts = [summaries] if isinstance(summaries, str) else list(summaries)
            if len(given) != len(texts):
                raise CpmiError(f"{len(given)} documents, but {len(texts)} summaries")
            documents = [Document(d.id, d.text, text) for d, text in zip(given, texts, strict=True)]
        return list(self.stream_scores(documents, **settings))

    def stream_scores(self, documents: Documents, **settings: Any) -> Iterator[Record]:
        """`score`, one Document at a time."""
        chosen = self._chosen(settings)
        description = self.describe(chosen, scoring=True)
        scorer = self._assembly.scorer(chosen)
        for index, document in _numbered(documents):
            with _naming(document):
                scored = scorer.score(*self._encode_pair(document), document.text)
            summary = document.summary or ""
            record = dataclasses.replace(self._record(scored), summary=summary)
            yield _labelled(record, index, document, description)

    def distributions(self, document: Document) -> tuple[list[str], Passes]:
        """The tokens of a Document's summary, and both models' whole distributions at each."""
        self.describe(scoring=True)  # Loads the language model.
        with _naming(document):
            scorer = self._assembly.scorer(self.settings)
            passes = scorer.passes(*self._encode_pair(document), document.text)
        symbols = (self._models.dictionary[token] for token in passes.tokens.tolist())
        return [self._tokenizer.spell(symbol) for symbol in symbols], passes

    def describe(self, settings: Settings | None = None, scoring: bool = False) -> dict[str, Any]:
        """All that decides a result, as records store it."""
        settings = settings or self.settings
        description: dict[str, Any] = {
            "command": "score" if scoring else "summarize",
            "model": self._names["model"],
            "model_fingerprint": self._checkpoint.fingerprint,
        }
        scores_lm = scoring and self._names["lm"] is not None and settings.prior != SELF
        if settings.uses_lm or scores_lm:
            description.update(lm=self._names["lm"], lm_fingerprint=self._load_lm().fingerprint)
        values = settings.to_json(PRIOR, PENALTY, RISK) if scoring else settings.to_json()
        return {**description, "precision": self._precision, **values}

    @contextmanager
    def remembering_sources(self) -> Iterator[None]:
        """Within this block each document is encoded once, and each summary's risk rated once."""
        load_risk = self._assembly.load_risk
        self._assembly.load_risk = cache(lambda name: cache(load_risk(name)))
        try:
            with remembering_sources(self._models.summarizers):
                yield
        finally:
            self._assembly.load_risk = load_risk

    def _chosen(self, *changes: dict[str, Any]) -> Settings:
        settings = reduce(Settings.updated, changes, self.settings)
        return settings.updated({"prior": SELF}) if self._names["lm"] == SELF else settings

    def _load_lm(self) -> Checkpoint:
        name, dictionary = self._names["lm"], self._models.dictionary
        if name is None:
            raise CpmiError("lambda is above 0, which needs a language model")
        if self._lm_checkpoint is None:
            checkpoint = locate_lm(name, self._checkpoint, dictionary)
            self._assembly.lm = load_prior(checkpoint, self._models, self._precision, self._tuned)
            self._lm_checkpoint = checkpoint
        return self._lm_checkpoint

    def _generator(self, settings: Settings) -> CpmiGenerator:
        return self._assembly.generator(
            settings,
            text_only=True,
            beam_size=settings.beam,
            min_len=settings.min_len,
            max_len_b=settings.max_len,
            len_penalty=settings.length_penalty,
            no_repeat_ngram_size=settings.no_repeat_ngram_size,
        )

    def _batches(
        self,
        documents: Iterator[tuple[int, Document]],
        generator: CpmiGenerator,
        settings: Settings,
        size: int | None,
    ) -> Iterator[list[tuple[int, Document, Tensor]]]:
        limit = self._models.max_source_tokens
        # One token past the limit is enough for the generator to see that it must cut.
        encoded = (
            (index, document, self._encode(document.text, self._source_dictionary, limit))
            for index, document in documents
        )
        max_len = min(settings.max_len, generator.models.max_summary_tokens)
        return batches(
            encoded,
            lambda item: generator.models.bytes_needed(len(item[2]), settings.beam, max_len),
            memory_budget(self._device) if size is None else float("inf"),
            size or most_documents(self._device, settings.beam),
        )

    def _encode(self, text: str, dictionary: Any, limit: int | None = None) -> Tensor:
        symbols = self._tokenizer.encode(text)[:limit]
        return torch.tensor([*map(dictionary.index, symbols), dictionary.eos()])

    def _encode_pair(self, document: Document) -> tuple[Tensor, Tensor]:
        summary = check_text(document.summary, "its summary")
        source = self._encode(document.text, self._source_dictionary)
        return source, self._encode(summary, self._models.dictionary)

    def _record(self, hypothesis: Hypothesis) -> Record:
        return to_record(hypothesis, self._models.dictionary, self._tokenizer, id="")


@contextmanager
def _naming(document: Document) -> Iterator[None]:
    try:
        yield
    except CpmiError as error:
        raise CpmiError(f"document {document.id}: {error}") from None


def _numbered(documents: Documents) -> Iterator[tuple[int, Document]]:
    for index, item in enumerate([documents] if isinstance(documents, str) else documents):
        document = item if isinstance(item, Document) else Document(str(index), item)
        check_text(document.text, f"document {document.id}")
        yield index, document


def _labelled(record: Record, index: int, document: Document, settings: dict[str, Any]) -> Record:
    return dataclasses.replace(
        record,
        id=document.id,
        index=index,
        document=document.text,
        reference=document.summary,
        other_references=list(document.other_references) or None,
        cpmi_version=VERSION,
        settings=dict(settings),
    )
