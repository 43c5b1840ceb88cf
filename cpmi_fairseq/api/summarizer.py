"""The Python door to summarizing and scoring."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cpmi_fairseq.core.documents import (
    Document,
    DocumentLike,
    as_documents,
    summary_of,
    with_summaries,
)
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.presets import names_a_decoder, preset_changes
from cpmi_fairseq.core.records import Record
from cpmi_fairseq.core.settings import AUTO, DEFAULT_MODEL, Settings
from cpmi_fairseq.decoding.gated_share import SAMPLE_DOCUMENTS, tau_for
from cpmi_fairseq.decoding.samples import record_of
from cpmi_fairseq.detection.detector import Detector
from cpmi_fairseq.engine.remembering import remembering_sources
from cpmi_fairseq.text.prose import prose_of
from cpmi_fairseq.verifying.rating import rated
from cpmi_fairseq.verifying.verifier import Verifier
from cpmi_fairseq.writers.instructions import Style
from cpmi_fairseq.writers.long_document import PartStore
from cpmi_fairseq.writers.whole import WholeWriter
from cpmi_fairseq.writers.writer import Assignment, Writer

if TYPE_CHECKING:
    from cpmi_fairseq.decoding.decoders import Decoders
    from cpmi_fairseq.decoding.scorer import CpmiScorer, Distributions
    from cpmi_fairseq.writers.chat_server import ChatServer

Documents = Iterable[DocumentLike]

_PLAIN = {"whole": False, "review_above": "inf"}


class Summarizer:
    """A summarizer, ready for text. Make one with `load`.

    It reads each document whole and checks every sentence, unless a preset, a language model or a
    setting of the rule asks for one decoder's own output. Methods take `preset` and the fields of
    `Settings` as keywords, which hold for that call alone. An instance serves one thread at a time.
    """

    def __init__(
        self,
        local: "Decoders | None",
        server: "ChatServer | None",
        device: str | None,
        detector: Detector | None,
    ) -> None:
        self._local, self._server = local, server
        self._model = server or self._decoders
        # A detector picks its own precision, as under `cpmi detect`, and `risk_by` names it.
        self._detector_named = cache(lambda name: detector or Detector.load(name, device=device))
        self._exact, self._checks_by_default = self._model.settings(), True

    @classmethod
    def load(
        cls,
        model: str | Path = DEFAULT_MODEL,
        lm: str | Path | None = AUTO,
        *,
        base_url: str | None = None,
        precision: str = "fp32",
        device: str | None = None,
        preset: str | Path | None = None,
        tuned: bool = True,
        revision: str | None = None,
        bos: bool | None = None,
        detector: Detector | None = None,
        **settings: Any,
    ) -> "Summarizer":
        """Each model is a Hugging Face name or folder, a model folder or a fairseq checkpoint.

        With `base_url`, `model` names a chat model on that server, and documents are sent there.
        Keywords override `preset` (a name or a settings file), which overrides the model's own
        settings. `lm="self"` is the summarizer without its source; the default is GPT-2 if the
        two share a vocabulary, and else that. `revision` pins a Hugging Face summarizer, and `bos`
        says whether a BART's source and summary start with <s>. With `tuned=False`, models run
        on their own library's layers. A `detector` takes the place of the one that settings name.
        """
        changes = preset_changes(preset), settings
        Settings().updated(changes[0]).updated(settings)  # Refuses bad values before loading.
        lm = None if lm is None else str(lm)
        if base_url is None:
            from cpmi_fairseq.decoding.decoders import Decoders

            decoders = Decoders.load(str(model), lm, precision, device, tuned, revision, bos)
            summarizer = cls(decoders, None, str(decoders.runtime.device), detector)
        else:
            from cpmi_fairseq.writers.chat_server import ChatServer

            given = lm not in (AUTO, None), precision != "fp32", revision, bos is not None
            if name := next(itertools.compress(("lm", "precision", "revision", "bos"), given), ""):
                raise CpmiError(f"{name} is for a model that runs here, and not for a chat server")
            summarizer = cls(None, ChatServer(str(model), base_url), device, detector)
        summarizer._exact = summarizer._model.settings(*changes)
        summarizer._checks_by_default = lm in (AUTO, None) and not names_a_decoder(preset, settings)
        # Load all that these settings need, so that a fault shows here.
        summarizer.writer()
        summarizer._detector(summarizer.settings)
        return summarizer

    @property
    def settings(self) -> Settings:
        """Those of a call with no keywords. Once they are set, they hold exactly."""
        return self._chosen({})

    @settings.setter
    def settings(self, settings: Settings) -> None:
        self._exact, self._checks_by_default = settings, False

    def summarize(
        self, documents: Documents, *, batch_size: int | None = None, **settings: Any
    ) -> list[Record]:
        """One record for each document, in order. An empty document gets an empty summary."""
        return list(self.stream(documents, batch_size=batch_size, **settings))

    def stream(
        self,
        documents: Documents,
        *,
        batch_size: int | None = None,
        gated_share: float | None = None,
        part_store: PartStore | None = None,
        **settings: Any,
    ) -> Iterator[Record]:
        """`summarize`, holding one batch at a time. By default a batch fills a memory budget.

        `gated_share` sets τ by `find_tau`. `part_store` keeps the summaries of a long
        document's parts.
        """
        if batch_size is not None and batch_size < 1:
            raise CpmiError(f"batch_size must be at least 1, not {batch_size}")
        given = as_documents(documents)
        if gated_share is not None:
            first = list(itertools.islice(given, SAMPLE_DOCUMENTS))
            settings["tau"] = self.find_tau(first, gated_share, **settings)
            given = itertools.chain(first, given)
        chosen = self._chosen(settings)
        description = self.describe(chosen)
        given, to_read = itertools.tee(given)
        records = self._written(to_read, chosen, batch_size, part_store)
        for index, (record, document) in enumerate(zip(records, given, strict=True)):
            yield record.labelled(index, document, description)

    def find_tau(self, documents: Documents, share: float, **settings: Any) -> float:
        """The τ at which `share` of beam search's steps on the first few documents are gated."""
        if not 0 < share <= 1:
            raise CpmiError(f"the gated share must be above 0 and at most 1, not {share}")
        filled = (document for document in as_documents(documents) if document.text.strip())
        first = itertools.islice(filled, SAMPLE_DOCUMENTS)
        start = self._chosen(settings, exact=True)
        beam = self._decoders.settings(preset_changes("beam"), start=start)
        records = self._written(first, beam.updated(_PLAIN))
        return tau_for([entropy for record in records for entropy in record.entropy], share)

    def score(
        self, documents: Documents, summaries: Iterable[str] | None = None, **settings: Any
    ) -> list[Record]:
        """Per-token records of `summaries`, or else of each Document's own summary."""
        return list(self.stream_scores(with_summaries(documents, summaries), **settings))

    def stream_scores(self, documents: Documents, **settings: Any) -> Iterator[Record]:
        """`score`, one Document at a time."""
        chosen = self._chosen(settings, exact=True)
        scorer = self._decoders.scorer(chosen)
        description = self.describe(chosen, scoring=True)
        for index, document in enumerate(as_documents(documents)):
            encoded = _encoded(document, scorer)
            with _naming(document):
                scored = scorer.hypothesis(*encoded)
            record = record_of(scored, scorer.models.vocabulary, summary=document.summary)
            yield self._rated(record, document, chosen).labelled(index, document, description)

    def distributions(
        self, document: Document, **settings: Any
    ) -> tuple[list[str], "Distributions"]:
        """The tokens of a Document's summary, and the models' whole distributions at each."""
        scorer = self._decoders.scorer(self._chosen(settings, exact=True))
        encoded = _encoded(document, scorer)
        with _naming(document):
            found = scorer.distributions(*encoded)
        return list(map(scorer.models.vocabulary.spell, found.tokens.tolist())), found

    def describe(self, settings: Settings | None = None, scoring: bool = False) -> dict[str, Any]:
        """All that decides a result, as records store it."""
        chosen = self._model.settings(start=settings or self._chosen({}, exact=scoring))
        detector = self._detector(chosen)
        rating = {"detector": detector.signature} if detector else {}
        return self._model.describe(chosen, scoring) | rating

    def writer(self) -> Writer:
        """The model behind the interface of text in and text out, with its present settings."""
        return self._writer(self.settings)

    def remembering_sources(self) -> AbstractContextManager[None]:
        """Within this block each document is encoded once."""
        return remembering_sources(self._local.models.summarizers if self._local else ())

    @property
    def _decoders(self) -> "Decoders":
        if self._local is None:
            raise CpmiError("the rule needs the model's logits, which a chat server does not give")
        return self._local

    def _writer(self, settings: Settings, batch_size: int | None = None) -> Writer:
        """Each is imported when it is needed, so that a served model takes no fairseq."""
        if self._server:
            from cpmi_fairseq.writers.served import REQUESTS_AT_ONCE, ServedWriter

            return ServedWriter(self._server, settings, batch_size or REQUESTS_AT_ONCE)
        from cpmi_fairseq.writers.local import LocalWriter

        return LocalWriter(self._decoders, settings, batch_size)

    def _written(
        self,
        documents: Iterable[Document],
        settings: Settings,
        batch_size: int | None = None,
        part_store: PartStore | None = None,
    ) -> Iterator[Record]:
        """The writer's drafts, verified or rated as the settings ask."""
        plain, style = self._writer(settings, batch_size), Style.of(settings)
        detector = self._detector(settings)
        writer = (
            WholeWriter(plain, part_store, style) if settings.whole or settings.verify else plain
        )
        for drafts in writer.draft(map(Assignment, documents)):
            if detector and settings.verify:
                options = settings.mend_tries, writer.correct, settings.review_above
                records = Verifier(detector, settings.max_risk, *options).verify(drafts)
            else:
                records = [self._rated(each.record, each.document, settings) for each in drafts]
            for record in records:
                warnings = [*record.warnings, *style.shortfalls(record.summary)]
                yield dataclasses.replace(
                    record, warnings=warnings, review=bool(record.error) or record.review
                )

    def _rated(self, record: Record, document: Document, settings: Settings) -> Record:
        detector = self._detector(settings)
        return (
            rated(record, document, detector, settings.review_above)
            if detector and not record.error
            else record
        )

    def _detector(self, settings: Settings) -> Detector | None:
        return self._detector_named(settings.detector) if settings.detector else None

    def _chosen(self, keywords: dict[str, Any], exact: bool = False) -> Settings:
        changes = {name: value for name, value in keywords.items() if name != "preset"}
        preset = keywords.get("preset")
        chosen = self._model.settings(preset_changes(preset), changes, start=self._exact)
        if exact or not self._checks_by_default or names_a_decoder(preset, changes):
            return chosen
        return chosen.updated({"verify": True, **(self._model.known_rule or {"lambda": 0.0})})


def _encoded(document: Document, scorer: "CpmiScorer") -> tuple[Any, list[int]]:
    summary = scorer.models.encode_summary(summary_of(document))
    return scorer.models.source_format.wrap(prose_of(document)), [*summary, scorer.eos]


@contextmanager
def _naming(document: Document) -> Iterator[None]:
    try:
        yield
    except CpmiError as error:
        raise CpmiError(f"document {document.id}: {error}") from None
