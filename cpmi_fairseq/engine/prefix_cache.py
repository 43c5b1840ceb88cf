"""Self-attention over a tree of prefixes, in torch: a mask shows each node its ancestors."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

from cpmi_fairseq.engine.prefix_tree import (
    Growth,
    Nodes,
    PrefixTree,
    surviving_documents,
)

# From the offsets of keys after their queries to [heads, ...].
PositionBias = Callable[[Tensor], Tensor]

SLOTS_PER_GROWTH = 32


class PrefixCache:
    def __init__(
        self,
        documents: int,
        beam: int,
        layers: int,
        heads: int,
        width: int,
        like: Tensor,
        position_bias: PositionBias | None = None,
    ) -> None:
        """`heads` and `width` are the keys'."""
        self._position_bias = position_bias
        self._beam = beam
        self._tree = PrefixTree(documents, beam)
        # Each is [keys and values, document, head, slot, head width].
        self._buffers = [like.new_zeros(2, documents, heads, 0, width // heads)] * layers
        # [document, prompt slot]: 0 where a prompt has a token. These slots come first.
        self._prompt_mask = like.new_zeros(documents, 0)

    def preload(self, prompts: Sequence[Tensor]) -> None:
        """Start each document from [layer, keys and values, head, token, head width]."""
        longest = max(prompt.size(3) for prompt in prompts)
        self._reserve(longest)
        self._prompt_mask = self._prompt_mask.new_full((len(prompts), longest), -math.inf)
        for document, prompt in enumerate(prompts):
            self._prompt_mask[document, : prompt.size(3)] = 0
            for buffer, layer in zip(self._buffers, prompt, strict=True):
                buffer[:, document, :, : prompt.size(3)] = layer

    def extend(self, tokens: Tensor, rows: Tensor | None) -> tuple[Nodes, Tensor]:
        """Give slots to the nodes that `rows` still need, and prepare `attend` for them.

        Also returns the node that ends each of those rows.
        """
        growth = self._tree.extend(tokens, rows)
        self._prepare(growth)
        return growth.nodes, growth.last_node

    def attend(self, layer: int, projected: Tensor) -> Tensor:
        """Store the keys and values in [nodes, queries + keys + values], and attend."""
        buffer = self._buffers[layer]
        heads, head_width = buffer.size(2), buffer.size(4)
        parts = projected.view(len(projected), -1, head_width).to(buffer.dtype)
        stored = parts[:, -2 * heads :].unflatten(1, (2, heads))
        buffer[:, self._place[0], :, self._node_slot] = stored
        documents, _, most_nodes, width = self._mask.shape
        queries = parts.new_zeros(documents, most_nodes, parts.size(1) - 2 * heads, head_width)
        queries[self._place] = parts[:, : -2 * heads]
        keys, values = buffer[:, :, :, :width]
        # Query heads that share a key head become further queries of it, so keys are read once.
        sharing = queries.size(2) // heads
        queries = queries.transpose(1, 2).reshape(documents, heads, -1, head_width)
        mask = self._mask.repeat(1, 1, sharing, 1) if sharing > 1 else self._mask
        attended = scaled_dot_product_attention(queries, keys, values, mask)
        by_head = attended.reshape(documents, -1, most_nodes, head_width)
        return by_head.transpose(1, 2)[self._place].flatten(1)

    def reorder(self, order: Tensor) -> None:
        if len(order) < len(self._prompt_mask) * self._beam:
            kept = surviving_documents(order, self._beam)
            self._tree.keep(kept)
            self._prompt_mask = self._prompt_mask[kept]
            for layer, buffer in enumerate(self._buffers):
                self._buffers[layer] = buffer[:, kept]

    def _prepare(self, growth: Growth) -> None:
        nodes, (documents, prompt_slots) = growth.nodes, self._prompt_mask.shape
        paths = growth.paths[growth.path_of_node] + prompt_slots
        self._node_slot = paths.gather(1, nodes.position[:, None])[:, 0]
        self._place = (nodes.document, nodes.rank_in_document)
        offsets = torch.arange(paths.size(1), device=paths.device) - nodes.position[:, None]
        visible = torch.where(offsets > 0, self._node_slot[:, None], paths)
        width = prompt_slots + max(growth.slots_needed)
        self._reserve(width)

        like = self._buffers[0]
        bias = like.new_zeros(1, *visible.shape)
        if self._position_bias:
            bias = self._position_bias(offsets.clamp(max=0)).to(like.dtype)
        rows = like.new_full((len(bias), len(paths), width), -math.inf)
        rows[:, :, :prompt_slots] = self._prompt_mask[nodes.document]
        rows.scatter_(2, visible.expand_as(bias), bias)
        mask = like.new_zeros(documents, max(nodes.per_document), len(bias), width)
        mask[self._place] = rows.transpose(0, 1)
        self._mask = mask.transpose(1, 2).contiguous()

    def _reserve(self, slots: int) -> None:
        missing = slots - self._buffers[0].size(3)
        if missing > 0:
            for layer, buffer in enumerate(self._buffers):
                self._buffers[layer] = pad(buffer, (0, 0, 0, missing + SLOTS_PER_GROWTH))
