"""Changing a library's own model to a precision, and putting its linear layers on our kernels."""

import re
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from cpmi_fairseq.engine.linear import DTYPES, Linear

# A classifier's last layer, or a router among experts, gains nothing and suffers from rounding.
_LEAST_PACKED_OUTPUTS = 16
_FLOATS = (torch.float32, torch.bfloat16, torch.float16)
_STOCK_LAYERS = ("torch.nn.modules.", "transformers.models.", "transformers.activations")


def has_stock_layers(model: Any) -> bool:
    """Whether each layer's weights say all that it computes. An adapter's or FP8's do not."""
    return (
        not getattr(model, "is_quantized", False)
        and all(type(each) is nn.Parameter and each.dtype in _FLOATS for each in model.parameters())
        and all(
            type(part) is Conv1D or type(part).__module__.startswith(_STOCK_LAYERS)
            for part in model.modules()
        )
    )


def cast(model: Any, precision: str) -> None:
    """Give the model the types that transformers would have loaded it in at this precision.

    Rotary frequencies stay in fp32, since their error grows with the position. So do the layers
    that a model lists, such as the last of T5's feed-forward blocks, which overflows fp16.
    """
    dtype = DTYPES[precision]
    listed = model._get_dtype_plan(dtype) if hasattr(model, "_get_dtype_plan") else ()
    exact = re.compile("|".join(["inv_freq", *(name.replace("*", ".*") for name in listed)]))
    for name, tensor in (*model.named_parameters(), *model.named_buffers()):
        if tensor.dtype in _FLOATS:
            tensor.data = tensor.data.to(torch.float32 if exact.search(name) else dtype)


def pack_linear_layers(
    model: Any,
    precision: str,
    make: Callable[[Tensor, Tensor | None, str], Linear],
    frees_weights: bool = False,
) -> None:
    """Cast the model, and compute its linear layers with what `make` makes of their weights.

    Some models read a layer's weights directly, so they are kept unless `frees_weights`. Then the
    projection onto the vocabulary stays as it is, since the embeddings share its weights.
    """
    head = model.get_output_embeddings() if frees_weights else None
    layers: list[Any] = [part for part in model.modules() if isinstance(part, nn.Linear | Conv1D)]
    cast(model, precision)
    for layer in layers:
        weight = layer.weight.T if isinstance(layer, Conv1D) else layer.weight
        computes_its_own = type(layer).forward not in (nn.Linear.forward, Conv1D.forward)
        if layer is head or computes_its_own or len(weight) < _LEAST_PACKED_OUTPUTS:
            continue
        own = precision if weight.dtype == DTYPES[precision] else "fp32"
        layer.forward = _over_rows(make(weight.contiguous(), layer.bias, own), weight.dtype)
        if frees_weights:
            # Some layers ask their weights for the type to compute in.
            layer.weight = nn.Parameter(weight.new_empty(0), requires_grad=False)


def _over_rows(linear: Linear, dtype: torch.dtype) -> Linear:
    def forward(x: Tensor) -> Tensor:
        rows = linear(x.reshape(-1, x.size(-1)).to(dtype).contiguous())
        return rows.view(*x.shape[:-1], rows.size(1))

    return forward
