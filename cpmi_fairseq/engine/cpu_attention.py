"""Attention within one sequence, in torch."""

from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention


def attend_to_itself(
    queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None = None
) -> Tensor:
    """The first three are [head, token, head width], and `bias` is [head, token, token]."""
    q, k, v = (part[None].contiguous() for part in (queries, keys, values))
    return scaled_dot_product_attention(q, k, v, None if bias is None else bias[None])[0]


def attend_causally(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """As `attend_to_itself`, with each token seeing none after it. Query heads may share keys."""
    # With torch's own `enable_gqa`, CUDA has only a kernel of quadratic memory for fp32.
    k, v = (part.repeat_interleave(len(queries) // len(keys), dim=0) for part in (keys, values))
    return scaled_dot_product_attention(queries[None], k[None], v[None], is_causal=True)[0]


def attend_to_source(scaled_queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    """Keys are [head, head width, token]; the rest is as above."""
    return (scaled_queries @ keys).softmax(dim=2) @ values
