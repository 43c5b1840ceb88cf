"""Attention on a CPU, where torch's fused kernel is slow for few queries and for bfloat16."""

import math
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

# Beyond this, matrix products win again.
_FEW_QUERIES = 16
_CAUSAL_BLOCK = 128


def attend_to_itself(
    queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None = None
) -> Tensor:
    """The first three are [head, token, head width], and `bias` is [head, token, token]."""
    if not queries.is_cpu or queries.dtype == torch.float32:
        q, k, v = (part[None].contiguous() for part in (queries, keys, values))
        return scaled_dot_product_attention(q, k, v, None if bias is None else bias[None])[0]
    # A head at a time, so that its scores stay in the cache.
    scaled = queries * queries.size(2) ** -0.5
    scores = (
        scaled[head] @ keys[head].T
        if bias is None
        else bias[head].addmm(scaled[head], keys[head].T)
        for head in range(len(scaled))
    )
    return torch.stack([each.softmax(dim=1) @ v for each, v in zip(scores, values, strict=True)])


def attend_causally(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """As `attend_to_itself`, with each token seeing none after it. Query heads may share keys."""
    if not queries.is_cpu or queries.dtype == torch.float32:
        parts = queries[None], keys[None], values[None]
        return scaled_dot_product_attention(*parts, is_causal=True, enable_gqa=True)[0]
    heads, _, width = queries.shape
    later = queries.new_full((_CAUSAL_BLOCK, _CAUSAL_BLOCK), -math.inf).triu_(1)
    attended, end = [], 0
    # A block of queries at a time, which skips most of what the mask would hide.
    for block in (queries * width**-0.5).split(_CAUSAL_BLOCK, dim=1):
        size = block.size(1)
        end += size
        scores = block.reshape(len(keys), -1, width) @ keys[:, :end].mT
        scores.view(heads, size, end)[:, :, -size:] += later[:size, :size]
        attended.append((scores.softmax(dim=2) @ values[:, :end]).view(heads, size, width))
    return torch.cat(attended, dim=1)


def attend_to_source(scaled_queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """Keys are [head, head width, token]; the rest is as above. Keys and values are contiguous."""
    few = scaled_queries.size(1) <= _FEW_QUERIES and keys.dtype == torch.float32
    multiply = _as_weighted_sums if few else torch.bmm
    return multiply(multiply(scaled_queries, keys).softmax(dim=2), values)


def _as_weighted_sums(weights: Tensor, rows: Tensor) -> Tensor:
    """torch.bmm through the embedding-bag kernel, which streams `rows` instead of repacking it."""
    heads, sums, length = weights.shape
    indices, offsets = _bags(heads, sums, length)
    table, weights = rows.view(heads * length, -1), weights.flatten()
    summed = torch.embedding_bag(table, indices, offsets, False, 0, False, weights, True)[0]
    return summed.view(heads, sums, -1)


@lru_cache(maxsize=128)
def _bags(heads: int, sums: int, length: int) -> tuple[Tensor, Tensor]:
    rows = torch.arange(heads * length, dtype=torch.int32).view(heads, 1, length)
    offsets = torch.arange(heads * sums + 1, dtype=torch.int32) * length
    return rows.expand(-1, sums, -1).flatten(), offsets
