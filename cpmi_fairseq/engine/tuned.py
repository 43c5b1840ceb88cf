"""The fast stepper for an encoder and a decoder, and its form for fairseq's transformers."""

import sys
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from cpmi_fairseq.engine.attention import Attention
from cpmi_fairseq.engine.batching import batches
from cpmi_fairseq.engine.kernels import fastest_attention, fastest_linear
from cpmi_fairseq.engine.layers import Release, Stack, amplified_channels, keep_layer
from cpmi_fairseq.engine.linear import DTYPES, Linear
from cpmi_fairseq.engine.prefix_tree import BRANCH_SLOTS, Nodes
from cpmi_fairseq.engine.remembering import RemembersSources
from cpmi_fairseq.engine.tree_decoding import TreeDecoding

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
        self._precision = precision
        self._encoder, self._decoder, self._project = encoder, decoder, project

    @property
    def attention(self) -> Attention:
        return fastest_attention(self._precision, self.device, self.pads_sources)

    def start(self, sources: Sequence[Tensor], beam: int) -> "_TunedDecoding":
        attention, shape, memory = self.attention, self._decoder.shape, None
        if self._encoder is not None:
            memory = attention.source_memory(shape, self._source_keys_values(sources))
        return _TunedDecoding(self, memory, len(sources), beam)

    def teacher_force(self, source: Tensor, prefix: Tensor) -> Tensor:
        return self.start([source], beam=1).last_steps(prefix[None], len(prefix))

    def bytes_needed(self, source_tokens: int, beam: int, max_len: int) -> int:
        slots = max_len + BRANCH_SLOTS * beam + (source_tokens if self._encoder else 0)
        return slots * self._decoder.shape.bytes_a_token(self.attention.dtype)

    def _source_keys_values(self, sources: Sequence[Tensor]) -> list[Any]:
        documents = []
        for states in chunks(self.encoded_once(sources, self._encode), self.device):
            joined, lengths = torch.cat(states).to(DTYPES[self._precision]), list(map(len, states))
            layers = (layer.source_keys_values(joined) for layer in self._decoder.layers)
            documents += self.attention.kept(self._decoder.shape, lengths, layers)
        return documents

    def _encode(self, sources: list[Tensor]) -> Iterator[Tensor]:
        """Sources run end to end through the linear layers, and apart through attention."""
        for chunk in chunks(sources, self.device):
            lengths = list(map(len, chunk))
            attend = self.attention.within(self._encoder.shape, lengths)
            yield from self._encoder(torch.cat(chunk), positions_of(chunk), attend).split(lengths)


class TunedStepper(EncoderDecoderStepper):
    """For BART, `transformer` and `transformer_lm` checkpoints."""

    def __init__(
        self,
        model: Any,
        precision: str = "fp32",
        release: Release = keep_layer,
        true_logits: bool = False,
    ) -> None:
        encoder, decoder = getattr(model, "encoder", None), model.decoder
        weight = decoder.output_projection.weight.detach()
        self.max_target_tokens = int(decoder.max_positions())
        self.max_source_tokens = sys.maxsize if encoder is None else int(encoder.max_positions())
        # GPT-2's last hidden state has a few huge values, which leave int8 no room for the rest.
        outliers = None if decoder.layer_norm is None else amplified_channels(decoder.layer_norm)
        project = output_projection(weight, precision, true_logits, outliers)
        packed_decoder = Stack(decoder, precision, release)
        packed_encoder = None if encoder is None else Stack(encoder, precision, release)
        super().__init__(packed_encoder, packed_decoder, project, precision, weight.device)


def chunks(sequences: list[Tensor], device: torch.device) -> Iterator[list[Tensor]]:
    """Runs of sequences to put through a linear layer together."""
    tokens = _CPU_ENCODER_TOKENS if device.type == "cpu" else _GPU_ENCODER_TOKENS
    return batches(sequences, len, tokens)


def positions_of(sequences: list[Tensor]) -> Tensor:
    """Each token's place in its own sequence, when they lie end to end."""
    return torch.cat([torch.arange(len(each), device=each.device) for each in sequences])


def output_projection(
    weight: Tensor, precision: str, true_logits: bool, outliers: Tensor | None = None
) -> Linear:
    """From float32 hidden states to float32 logits.

    Logits near zero survive rounding better, so below fp32 each row is shifted. A softmax ignores
    that; `true_logits` undoes it for a repetition penalty, which does not.
    """
    shift = None if precision == "fp32" else weight.float().mean(dim=0)
    weight = weight if shift is None else weight.float() - shift
    linear, dtype = fastest_linear(weight, None, precision, None, outliers), DTYPES[precision]
    if shift is not None and true_logits:
        return lambda hidden: linear(hidden.to(dtype)).float().add_((hidden @ shift)[:, None])
    return lambda hidden: linear(hidden.to(dtype)).float()


class _TunedDecoding(TreeDecoding):
    def __init__(
        self, stepper: EncoderDecoderStepper, sources: Any, documents: int, beam: int
    ) -> None:
        decoder = self._decoder = stepper._decoder
        shape = decoder.shape
        super().__init__(
            stepper.attention, shape, documents, beam, stepper._project, len(decoder.embeddings)
        )
        self._start_token = stepper.start_token
        self._sources = sources

    def _hidden_states(self, nodes: Nodes) -> Tensor:
        cross = None if self._sources is None else partial(self._sources.attend, nodes)
        fed = nodes.token
        if self._start_token is not None:
            fed = fed.masked_fill(nodes.position == 0, self._start_token)
        return self._decoder(fed, nodes.position, self.cache.attend, cross)

    def _keep(self, documents: list[int]) -> None:
        if self._sources is not None:
            self._sources.keep(documents)
