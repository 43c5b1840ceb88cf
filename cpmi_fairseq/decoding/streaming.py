"""Decoding any number of documents, a batch at a time and in order."""

from collections.abc import Iterable, Iterator, Sequence

from cpmi_fairseq.core.records import Record
from cpmi_fairseq.decoding.generator import CpmiGenerator
from cpmi_fairseq.decoding.requests import Request
from cpmi_fairseq.decoding.samples import record_of
from cpmi_fairseq.engine.batching import batches, memory_budget, most_documents


def plain_records(
    generator: CpmiGenerator, texts: Iterable[str], batch_size: int | None
) -> Iterator[Record]:
    """The best summary of each text. An empty text gets an empty one."""
    models = generator.models
    requests = (generator.request(models.source_format.wrap(text)) for text in texts)
    for batch in request_batches(generator, requests, batch_size):
        yield from batch_records(generator, batch)


def batch_records(generator: CpmiGenerator, batch: Sequence[Request]) -> list[Record]:
    filled = [request for request in batch if _has_text(request)]
    written = (ranked[0] for ranked in (generator.write(filled) if filled else []))
    vocabulary = generator.models.vocabulary
    return [
        record_of(next(written), vocabulary) if _has_text(request) else Record("", "", risk=0.0)
        for request in batch
    ]


def request_batches(
    generator: CpmiGenerator, requests: Iterable[Request], size: int | None
) -> Iterator[list[Request]]:
    """Batches of `size`, or by default of what fits the device's memory budget."""
    models, beam = generator.models, generator.beam_size
    return batches(
        requests,
        lambda request: models.bytes_needed(len(request.source.tokens), beam, request.max_len),
        memory_budget(models.device) if size is None else float("inf"),
        size or most_documents(models.device, beam),
        padded=models.pads_sources,
    )


def _has_text(request: Request) -> bool:
    return request.source.length > 0 and not request.source.text.isspace()
