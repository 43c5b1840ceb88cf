"""A fairseq transformer's encoder or decoder, repacked to run on a flat list of tokens."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from cpmi_fairseq.engine.attention import Shape
from cpmi_fairseq.engine.kernels import fastest_linear
from cpmi_fairseq.engine.linear import DTYPES, Linear
from cpmi_fairseq.engine.stepper import Attend

# Called with each layer once it is copied.
Release = Callable[[Any], None]

_OUTLIER_CHANNELS = 8


def keep_layer(layer: Any) -> None:
    """The Release that leaves the original model usable."""


def _norm(module: Any) -> Linear:
    if module is None:
        return lambda x: x
    weight, bias = (part.detach().to(torch.float32, copy=True) for part in module.parameters())
    eps = module.eps
    return lambda x: functional.layer_norm(x, weight.shape, weight, bias, eps)


def _feed_forward_outliers(layer: Any) -> Tensor:
    """The channels that the norm before fc1 amplifies most. In BART they dwarf the rest."""
    norm = layer.final_layer_norm
    if not layer.normalize_before:
        norm = getattr(layer, "encoder_attn_layer_norm", None) or layer.self_attn_layer_norm
    return amplified_channels(norm)


def amplified_channels(norm: Any) -> Tensor:
    gains: Tensor = norm.weight.detach().abs()
    return gains.argsort(descending=True, stable=True)[:_OUTLIER_CHANNELS]


def _fused(precision: str, *modules: Any) -> Linear:
    """One matrix product for several layers that read the same input."""
    if len(modules) == 1:
        return fastest_linear(modules[0].weight, modules[0].bias, precision)
    weight = torch.cat([module.weight for module in modules])
    return fastest_linear(weight, torch.cat([module.bias for module in modules]), precision)


class _Layer:
    def __init__(self, layer: Any, precision: str, activation: str) -> None:
        own, cross = layer.self_attn, getattr(layer, "encoder_attn", None)
        self._dtype = DTYPES[precision]
        self._pre_norm = layer.normalize_before
        self._self_norm = _norm(layer.self_attn_layer_norm)
        self._self_in = _fused(precision, own.q_proj, own.k_proj, own.v_proj)
        self._self_out = _fused(precision, own.out_proj)
        if cross is not None:
            self._cross_norm = _norm(layer.encoder_attn_layer_norm)
            self._cross_in = _fused(precision, cross.q_proj)
            self._cross_out = _fused(precision, cross.out_proj)
            self.source_keys_values = _fused(precision, cross.k_proj, cross.v_proj)
        self._feed_norm = _norm(layer.final_layer_norm)
        self._feed_in = fastest_linear(
            layer.fc1.weight, layer.fc1.bias, precision, activation, _feed_forward_outliers(layer)
        )
        self._feed_out = _fused(precision, layer.fc2)

    def __call__(self, x: Tensor, number: int, own: Attend, cross: Attend | None) -> Tensor:
        def attention(project: Linear, attend: Attend, mix: Linear) -> Linear:
            return lambda y: mix(attend(number, project(y)).to(self._dtype))

        x = self._residual(x, self._self_norm, attention(self._self_in, own, self._self_out))
        if cross is not None:
            block = attention(self._cross_in, cross, self._cross_out)
            x = self._residual(x, self._cross_norm, block)
        return self._residual(x, self._feed_norm, lambda y: self._feed_out(self._feed_in(y)))

    def _residual(self, x: Tensor, norm: Linear, block: Linear) -> Tensor:
        # The residual stream stays float32 at every precision.
        if self._pre_norm:
            return x.add_(block(norm(x).to(self._dtype)))
        return norm(x.add_(block(x.to(self._dtype))))


class Stack:
    """Copies all of the fairseq module but its embeddings, of which few rows are ever read."""

    def __init__(self, module: Any, precision: str, release: Release) -> None:
        embeddings = module.embed_tokens.weight.detach()
        activation = str(module.cfg.activation_fn)
        self.heads: int = module.layers[0].self_attn.num_heads
        self.width: int = embeddings.size(1)
        self.shape = Shape(len(module.layers), self.heads, self.heads, self.width // self.heads)
        self.layers = []
        for layer in module.layers:
            self.layers.append(_Layer(layer, precision, activation))
            release(layer)
        self.embeddings = embeddings
        self._embedding_scale = module.embed_scale
        self._positions = _position_table(module).to(embeddings.device)
        self._first_norm = _norm(module.layernorm_embedding)
        self._last_norm = _norm(module.layer_norm)

    def __call__(
        self, tokens: Tensor, positions: Tensor, own: Attend, cross: Attend | None = None
    ) -> Tensor:
        """Hidden states [tokens, width]; which token sees which is up to `own` and `cross`."""
        x = self.embeddings[tokens].float() * self._embedding_scale + self._positions[positions]
        x = self._first_norm(x)
        for number, layer in enumerate(self.layers):
            x = layer(x, number, own, cross)
        return self._last_norm(x)


def _position_table(module: Any) -> Tensor:
    first = module.padding_idx + 1
    positions = module.embed_positions
    table: Tensor
    if hasattr(positions, "get_embedding"):  # Sinusoidal, and so without weights.
        size = first + module.max_positions()
        table = positions.get_embedding(size, positions.embedding_dim, module.padding_idx)
    else:
        table = positions.weight.detach()
    return table[first:].to(torch.float32, copy=True)
