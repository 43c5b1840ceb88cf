"""The fast stepper, for BART, `transformer` and `transformer_lm` checkpoints."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor

from cpmi_fairseq.engine.batching import batches
from cpmi_fairseq.engine.cpu_attention import attend_to_itself
from cpmi_fairseq.engine.layers import Release, Stack, keep_layer
from cpmi_fairseq.engine.linear import DTYPES, Linear, attention_dtype, make_linear, without_int8
from cpmi_fairseq.engine.prefix_cache import PrefixCache
from cpmi_fairseq.engine.source_memory import KeysValues, PaddedSources, UnpaddedSources

# Enough rows for full matrix throughput, few enough for activations to stay in the CPU's cache.
_CPU_ENCODER_TOKENS = 512
_GPU_ENCODER_TOKENS = 16_384
_MOST_REMEMBERED_BYTES = 2 << 30
# Slots beyond max_len that a document's tree typically needs, for each beam.
_BRANCH_SLOTS = 10


class TunedStepper:
    def __init__(self, model: Any, precision: str = "fp32", release: Release = keep_layer) -> None:
        encoder, decoder = getattr(model, "encoder", None), model.decoder
        embeddings = decoder.embed_tokens.weight.detach()
        self.device = embeddings.device
        self.pads_sources = self.device.type != "cpu"
        self.max_target_tokens = int(decoder.max_positions())
        self.max_source_tokens = sys.maxsize
        # While this is a dict, encoder outputs are kept in it and reused.
        self.remembered: dict[bytes, Tensor] | None = None
        self._dtype = DTYPES[precision]
        self._cache_like = embeddings.new_empty(0, dtype=attention_dtype(precision))
        self._project = _output_projection(decoder, precision, is_lm=encoder is None)
        self._decoder = Stack(decoder, precision, release)
        self._encoder = None
        if encoder is not None:
            self._encoder = Stack(encoder, precision, release)
            self.max_source_tokens = int(encoder.max_positions())

    def start(self, sources: Sequence[Tensor], beam: int) -> "_TunedDecoding":
        decoder = self._decoder
        cache = PrefixCache(
            len(sources), beam, len(decoder.layers), decoder.heads, decoder.width, self._cache_like
        )
        memory = None
        if self._encoder is not None:
            layout = PaddedSources if self.pads_sources else UnpaddedSources
            memory = layout(self._source_keys_values(self._encoder, sources))
        return _TunedDecoding(decoder, self._project, cache, memory, len(sources), beam)

    def teacher_force(self, source: Tensor, prefix: Tensor) -> Tensor:
        hidden, _ = self.start([source], beam=1).advance(prefix[None], None)
        return self._project(hidden)

    def bytes_needed(self, source_tokens: int, beam: int, max_len: int) -> int:
        slots = max_len + _BRANCH_SLOTS * beam + (source_tokens if self._encoder else 0)
        numbers = slots * 2 * self._decoder.width * len(self._decoder.layers)
        return numbers * self._cache_like.element_size()

    def _source_keys_values(self, encoder: Stack, sources: Sequence[Tensor]) -> KeysValues:
        documents: KeysValues = []
        for states in self._chunks(list(self._encoded(encoder, sources))):
            joined, lengths = torch.cat(states).to(self._dtype), [len(state) for state in states]
            by_layer = []
            for layer in self._decoder.layers:
                both = layer.source_keys_values(joined).view(
                    len(joined), 2, self._decoder.heads, -1
                )
                parts = both.permute(1, 2, 0, 3).split(lengths, dim=2)
                by_layer.append(
                    [(self._cached(keys.mT), self._cached(values)) for keys, values in parts]
                )
            documents.extend(map(list, zip(*by_layer, strict=True)))
        return documents

    def _cached(self, tensor: Tensor) -> Tensor:
        return self._cache_like.new_empty(tensor.shape).copy_(tensor)

    def _encoded(self, encoder: Stack, sources: Sequence[Tensor]) -> Iterator[Tensor]:
        known = {} if self.remembered is None else self.remembered
        keys = [source.cpu().numpy().tobytes() for source in sources]
        missing = {
            key: source for key, source in zip(keys, sources, strict=True) if key not in known
        }
        states = (
            state
            for chunk in self._chunks(list(missing.values()))
            for state in self._encode(encoder, chunk)
        )
        fresh = dict(zip(missing, states, strict=True))
        if sum(state.nbytes for state in known.values()) < _MOST_REMEMBERED_BYTES:
            known.update(fresh)
        return (fresh[key] if key in fresh else known[key] for key in keys)

    def _encode(self, encoder: Stack, sources: list[Tensor]) -> Sequence[Tensor]:
        """Sources run end to end through the linear layers, and apart through attention."""
        lengths = [len(source) for source in sources]

        def attend(_: int, projected: Tensor) -> Tensor:
            parts = projected.to(self._cache_like.dtype).view(len(projected), 3, encoder.heads, -1)
            attended = [
                attend_to_itself(*part.permute(1, 2, 0, 3)).transpose(0, 1)
                for part in parts.split(lengths)
            ]
            return torch.cat(attended).view(len(projected), -1)

        positions = torch.cat([torch.arange(length, device=self.device) for length in lengths])
        return encoder(torch.cat(sources), positions, attend).split(lengths)

    def _chunks(self, sequences: list[Tensor]) -> Iterator[list[Tensor]]:
        tokens = _CPU_ENCODER_TOKENS if self.device.type == "cpu" else _GPU_ENCODER_TOKENS
        return batches(sequences, len, tokens)


@contextmanager
def remembering_sources(steppers: Sequence[object]) -> Iterator[None]:
    """Within the outermost such block, each tuned stepper encodes a source once."""
    fresh = [s for s in steppers if isinstance(s, TunedStepper) and s.remembered is None]
    for stepper in fresh:
        stepper.remembered = {}
    try:
        yield
    finally:
        for stepper in fresh:
            stepper.remembered = None


def _output_projection(decoder: Any, precision: str, is_lm: bool) -> Linear:
    weight = decoder.output_projection.weight.detach()
    if is_lm:
        # GPT-2's last hidden state has a few huge values, which leave int8 no room for the rest.
        precision = without_int8(precision)
    if precision != "fp32":
        # The softmax ignores a shift, and logits near zero survive rounding better.
        weight = weight - weight.mean(dim=0)
    linear, dtype = make_linear(weight, None, precision), DTYPES[precision]
    return lambda hidden: linear(hidden.to(dtype)).float()


class _TunedDecoding:
    def __init__(
        self,
        decoder: Stack,
        project: Linear,
        cache: PrefixCache,
        sources: PaddedSources | UnpaddedSources | None,
        documents: int,
        beam: int,
    ) -> None:
        self._decoder = decoder
        self._project = project
        self._cache = cache
        self._sources = sources
        self._documents = documents
        self._beam = beam

    def advance(self, tokens: Tensor, rows: Tensor | None) -> tuple[Tensor, Tensor]:
        """Hidden states of the prefixes not yet computed, and which of them ends each row."""
        nodes, last_node = self._cache.extend(tokens, rows)
        cross = None if self._sources is None else partial(self._sources.attend, nodes)
        return self._decoder(nodes.token, nodes.position, self._cache.attend, cross), last_node

    def step(self, tokens: Tensor, rows: Tensor | None = None) -> Tensor:
        hidden, last_node = self.advance(tokens, rows)
        return self._project(hidden[last_node])

    def reorder(self, order: Tensor) -> None:
        self._cache.reorder(order)
        documents = len(order) // self._beam
        if self._sources is not None and documents < self._documents:
            self._sources.keep((order[:: self._beam] // self._beam).tolist())
        self._documents = documents
