"""The fast stepper for an encoder and a decoder, and its form for fairseq's transformers."""

import sys
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from cpmi_fairseq.engine.batching import batches
from cpmi_fairseq.engine.cpu_attention import attend_to_itself
from cpmi_fairseq.engine.layers import Release, Stack, keep_layer
from cpmi_fairseq.engine.linear import DTYPES, Linear, attention_dtype, make_linear, without_int8
from cpmi_fairseq.engine.prefix_cache import BRANCH_SLOTS, PrefixCache
from cpmi_fairseq.engine.remembering import RemembersSources
from cpmi_fairseq.engine.remembering import remembering_sources as remembering_sources
from cpmi_fairseq.engine.source_memory import KeysValues, PaddedSources, UnpaddedSources

# Enough rows for full matrix throughput, few enough for activations to stay in the CPU's cache.
_CPU_ENCODER_TOKENS = 512
_GPU_ENCODER_TOKENS = 16_384


class EncoderDecoderStepper(RemembersSources):
    """Runs stacks that are shaped like `Stack`. A language model has no encoder."""

    max_source_tokens: int
    max_target_tokens: int
    # What the decoder reads first, if not the token that the search starts from.
    start_token: int | None = None

    def __init__(
        self, encoder: Any, decoder: Any, project: Linear, precision: str, device: torch.device
    ) -> None:
        self.device = device
        self.pads_sources = device.type != "cpu"
        self._dtype = DTYPES[precision]
        self._cache_like = torch.empty(0, dtype=attention_dtype(precision), device=device)
        self._encoder, self._decoder, self._project = encoder, decoder, project

    def start(self, sources: Sequence[Tensor], beam: int) -> "_TunedDecoding":
        decoder = self._decoder
        shape = len(decoder.layers), decoder.heads, decoder.width
        cache = PrefixCache(len(sources), beam, *shape, self._cache_like, decoder.position_bias)
        memory = None
        if self._encoder is not None:
            layout = PaddedSources if self.pads_sources else UnpaddedSources
            memory = layout(self._source_keys_values(sources))
        return _TunedDecoding(self, cache, memory, len(sources), beam)

    def teacher_force(self, source: Tensor, prefix: Tensor) -> Tensor:
        hidden, _ = self.start([source], beam=1).advance(prefix[None], None)
        return self._project(hidden)

    def bytes_needed(self, source_tokens: int, beam: int, max_len: int) -> int:
        slots = max_len + BRANCH_SLOTS * beam + (source_tokens if self._encoder else 0)
        numbers = slots * 2 * self._decoder.width * len(self._decoder.layers)
        return numbers * self._cache_like.element_size()

    def _source_keys_values(self, sources: Sequence[Tensor]) -> KeysValues:
        documents: KeysValues = []
        for states in chunks(self.encoded_once(sources, self._encoded), self.device):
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

    def _encoded(self, sources: list[Tensor]) -> Iterator[Tensor]:
        for chunk in chunks(sources, self.device):
            yield from self._encode(self._encoder, chunk)

    def _encode(self, encoder: Any, sources: list[Tensor]) -> Sequence[Tensor]:
        """Sources run end to end through the linear layers, and apart through attention."""
        lengths, dtype = [len(source) for source in sources], self._cache_like.dtype
        places = [torch.arange(length, device=self.device) for length in lengths]
        biases = [
            encoder.position_bias(each - each[:, None]).to(dtype) if encoder.position_bias else None
            for each in places
        ]

        def attend(_: int, projected: Tensor) -> Tensor:
            parts = projected.to(dtype).view(len(projected), 3, encoder.heads, -1).split(lengths)
            by_head = (part.permute(1, 2, 0, 3) for part in parts)
            attended = [
                attend_to_itself(q, k, v, bias).transpose(0, 1)
                for (q, k, v), bias in zip(by_head, biases, strict=True)
            ]
            return torch.cat(attended).view(len(projected), -1)

        return encoder(torch.cat(sources), torch.cat(places), attend).split(lengths)


class TunedStepper(EncoderDecoderStepper):
    """For BART, `transformer` and `transformer_lm` checkpoints."""

    def __init__(self, model: Any, precision: str = "fp32", release: Release = keep_layer) -> None:
        encoder, decoder = getattr(model, "encoder", None), model.decoder
        weight = decoder.output_projection.weight.detach()
        self.max_target_tokens = int(decoder.max_positions())
        self.max_source_tokens = sys.maxsize if encoder is None else int(encoder.max_positions())
        # GPT-2's last hidden state has a few huge values, which leave int8 no room for the rest.
        project = output_projection(weight, precision if encoder else without_int8(precision))
        packed_decoder = Stack(decoder, precision, release)
        packed_encoder = None if encoder is None else Stack(encoder, precision, release)
        super().__init__(packed_encoder, packed_decoder, project, precision, weight.device)


def chunks(sequences: list[Tensor], device: torch.device) -> Iterator[list[Tensor]]:
    """Runs of sequences to put through a linear layer together."""
    tokens = _CPU_ENCODER_TOKENS if device.type == "cpu" else _GPU_ENCODER_TOKENS
    return batches(sequences, len, tokens)


def output_projection(weight: Tensor, precision: str, make: Any = make_linear) -> Linear:
    """From float32 hidden states to float32 logits."""
    if precision != "fp32":
        # The softmax ignores a shift, and logits near zero survive rounding better.
        weight = weight.float() - weight.float().mean(dim=0)
    linear, dtype = make(weight, None, precision), DTYPES[precision]
    return lambda hidden: linear(hidden.to(dtype)).float()


class _TunedDecoding:
    def __init__(
        self,
        stepper: EncoderDecoderStepper,
        cache: PrefixCache,
        sources: PaddedSources | UnpaddedSources | None,
        documents: int,
        beam: int,
    ) -> None:
        self._decoder, self._project = stepper._decoder, stepper._project
        self._start_token = stepper.start_token
        self._cache = cache
        self._sources = sources
        self._documents = documents
        self._beam = beam

    def advance(self, tokens: Tensor, rows: Tensor | None) -> tuple[Tensor, Tensor]:
        """Hidden states of the prefixes not yet computed, and which of them ends each row."""
        nodes, last_node = self._cache.extend(tokens, rows)
        cross = None if self._sources is None else partial(self._sources.attend, nodes)
        fed = nodes.token
        if self._start_token is not None:
            fed = fed.masked_fill(nodes.position == 0, self._start_token)
        return self._decoder(fed, nodes.position, self._cache.attend, cross), last_node

    def step(self, tokens: Tensor, rows: Tensor | None = None) -> Tensor:
        hidden, last_node = self.advance(tokens, rows)
        return self._project(hidden[last_node])

    def reorder(self, order: Tensor) -> None:
        self._cache.reorder(order)
        documents = len(order) // self._beam
        if self._sources is not None and documents < self._documents:
            self._sources.keep((order[:: self._beam] // self._beam).tolist())
        self._documents = documents
