"""The fast stepper for T5 and FLAN-T5."""

import sys
from typing import Any

import torch
from torch import Tensor

from cpmi_fairseq.engine.attention import Shape
from cpmi_fairseq.engine.kernels import fastest_linear, rms_norm
from cpmi_fairseq.engine.layers import Attend
from cpmi_fairseq.engine.linear import DTYPES, Linear
from cpmi_fairseq.engine.tuned import EncoderDecoderStepper, output_projection

_ACTIVATIONS = {"relu": "relu", "gelu": "gelu", "gelu_new": "gelu_accurate"}


def is_standard_t5(model: Any) -> bool:
    config = model.config
    return config.model_type in ("t5", "mt5") and config.dense_act_fn in _ACTIVATIONS


class T5Stepper(EncoderDecoderStepper):
    """Packs the weights of a transformers model, which is unusable afterwards."""

    def __init__(self, model: Any, precision: str, true_logits: bool = False) -> None:
        config, weight = model.config, model.lm_head.weight.detach()
        if getattr(config, "scale_decoder_outputs", False):
            weight = weight.float() * config.d_model**-0.5
        super().__init__(
            _Stack(model.encoder, config, precision),
            _Stack(model.decoder, config, precision),
            output_projection(weight, precision, true_logits),
            precision,
            weight.device,
        )
        self.max_source_tokens = self.max_target_tokens = sys.maxsize
        self.start_token = model.generation_config.decoder_start_token_id or 0


class _Stack:
    def __init__(self, stack: Any, config: Any, precision: str) -> None:
        heads = config.num_heads
        self.shape = Shape(len(stack.block), heads, heads, config.d_kv, self.position_bias)
        attention = stack.block[0].layer[0].SelfAttention
        # Beyond this distance, all positions share a bucket.
        self._reach = config.relative_attention_max_distance + 1
        biases = attention.relative_attention_bias.weight.detach().float()
        buckets = attention._relative_position_bucket(
            torch.arange(-self._reach, self._reach + 1, device=biases.device),
            bidirectional=not attention.is_decoder,
            num_buckets=config.relative_attention_num_buckets,
            max_distance=config.relative_attention_max_distance,
        )
        self._biases = biases[buckets].T.contiguous()
        self.embeddings = stack.embed_tokens.weight.detach()
        self._last_norm = rms_norm(stack.final_layer_norm)
        self.layers = []
        for block in stack.block:
            self.layers.append(_Layer(block, config, precision))
            block.to("meta")

    def position_bias(self, offsets: Tensor) -> Tensor:
        """[heads, ...] for keys that lie `offsets` after their queries."""
        return self._biases[:, offsets.clamp(-self._reach, self._reach) + self._reach]

    def __call__(
        self, tokens: Tensor, positions: Tensor, own: Attend, cross: Attend | None = None
    ) -> Tensor:
        x = self.embeddings[tokens].float()
        for number, layer in enumerate(self.layers):
            layer.add_to(x, number, own, cross)
        return self._last_norm(x)


class _Layer:
    def __init__(self, block: Any, config: Any, precision: str) -> None:
        def linear(*weights: Tensor) -> Linear:
            return fastest_linear(torch.cat(weights), None, precision)

        def queries(attention: Any) -> Tensor:
            # T5 does not scale its attention, and the shared attention code does.
            return attention.q.weight.float() * config.d_kv**0.5

        self._dtype = DTYPES[precision]
        self._norms = [rms_norm(part.layer_norm) for part in block.layer]
        own, feed = block.layer[0].SelfAttention, block.layer[-1].DenseReluDense
        self._self_in = linear(queries(own), own.k.weight, own.v.weight)
        self._self_out = linear(own.o.weight)
        if own.is_decoder:
            cross = block.layer[1].EncDecAttention
            self._cross_in, self._cross_out = linear(queries(cross)), linear(cross.o.weight)
            self.source_keys_values = linear(cross.k.weight, cross.v.weight)
        activated = feed.wi_0 if config.is_gated_act else feed.wi
        activation = _ACTIVATIONS[config.dense_act_fn]
        self._feed_in = fastest_linear(activated.weight, None, precision, activation)
        self._gate = linear(feed.wi_1.weight) if config.is_gated_act else None
        # Its outputs overflow fp16, so transformers keeps it in fp32 too.
        last = "fp32" if precision == "fp16" else precision
        self._feed_out, self._feed_dtype = (
            fastest_linear(feed.wo.weight, None, last),
            DTYPES[last],
        )

    def add_to(self, x: Tensor, number: int, own: Attend, cross: Attend | None) -> None:
        """Add this layer's output to the float32 residual stream."""
        dtype = self._dtype
        x += self._self_out(own(number, self._self_in(self._norms[0](x).to(dtype))).to(dtype))
        if cross is not None:
            attended = cross(number, self._cross_in(self._norms[1](x).to(dtype)))
            x += self._cross_out(attended.to(dtype))
        normed = self._norms[-1](x).to(dtype)
        hidden = self._feed_in(normed).to(self._feed_dtype)
        x += self._feed_out(hidden.mul_(self._gate(normed)) if self._gate else hidden)
