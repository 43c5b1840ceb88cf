"""Self-attention keys and values, stored once for each distinct prefix.

A document's hypotheses form a tree. Each node of the tree takes one slot of the document's
buffer, and a mask shows each node its ancestors. So reordering beams moves slot numbers and no
keys, slots of dead branches are reused, and a node is not computed until a wanted row needs it.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

# Slots beyond max_len that a document's tree typically needs, for each beam.
BRANCH_SLOTS = 10
_SLOTS_PER_GROWTH = 32
_NOT_COMPUTED = -1


@dataclass(frozen=True)
class Nodes:
    """The nodes that one pass computes, grouped by document. Tensors are [nodes]."""

    token: Tensor
    position: Tensor
    document: Tensor
    rank_in_document: Tensor
    per_document: list[int]


class PrefixCache:
    def __init__(
        self,
        documents: int,
        beam: int,
        layers: int,
        heads: int,
        width: int,
        like: Tensor,
        position_bias: Callable[[Tensor], Tensor] | None = None,
    ) -> None:
        """`heads` and `width` are the keys'. `position_bias` maps key offsets to [heads, ...]."""
        self._position_bias = position_bias
        self._beam = beam
        self._device = like.device
        # Each is [keys and values, buffer row, head, slot, head width].
        self._buffers = [like.new_zeros(2, documents, heads, 0, width // heads)] * layers
        self._buffer_row = self._range(documents)
        self._slots = like.new_zeros(documents, beam, 0, dtype=torch.long)
        # [document, prompt slot]: 0 where a prompt has a token. These slots come first.
        self._prompt_mask = like.new_zeros(documents, 0)
        self._reads_whole_buffers = False

    def preload(self, prompts: Sequence[Tensor]) -> None:
        """Start each document from [layer, keys and values, head, token, head width]."""
        longest = max(prompt.size(3) for prompt in prompts)
        self._reserve(longest)
        # On a CPU, plain products over contiguous bfloat16 beat the fused kernel twice over.
        like = self._prompt_mask
        self._reads_whole_buffers = like.is_cpu and like.dtype == torch.bfloat16
        self._prompt_mask = self._prompt_mask.new_full((len(prompts), longest), -math.inf)
        for document, prompt in enumerate(prompts):
            self._prompt_mask[document, : prompt.size(3)] = 0
            for buffer, layer in zip(self._buffers, prompt, strict=True):
                buffer[:, document, :, : prompt.size(3)] = layer

    def extend(self, tokens: Tensor, rows: Tensor | None) -> tuple[Nodes, Tensor]:
        """Give slots to the nodes that `rows` still need, and prepare `attend` for them.

        Also returns the node that ends each of those rows.
        """
        length = tokens.size(1)
        tokens = tokens.reshape(-1, self._beam, length)
        slots = pad(self._slots, (0, length - self._slots.size(2)), value=_NOT_COMPUTED)
        # same[d, i, j, t]: rows i and j of document d agree up to position t.
        same = (tokens[:, :, None] == tokens[:, None]).cummin(dim=3).values
        owner = same.byte().argmax(dim=2)
        new = (slots == _NOT_COMPUTED) & (owner == self._range(self._beam)[:, None])
        if rows is not None:
            wanted = torch.zeros(len(tokens) * self._beam, dtype=torch.bool, device=self._device)
            wanted[rows] = True
            new &= (same & wanted.view(-1, 1, self._beam, 1)).any(dim=2)

        document, row, position = new.nonzero(as_tuple=True)
        rank = new.flatten(1).cumsum(dim=1).view_as(new)[new] - 1
        nodes = Nodes(tokens[new], position, document, rank, new.sum(dim=(1, 2)).tolist())
        slots[new] = self._free_slots(slots, max(nodes.per_document))[document, rank]
        self._slots = slots.gather(1, owner)
        self._prepare(nodes, self._slots[document, row])

        node_number = new.flatten().cumsum(dim=0).view_as(new) - 1
        last_node = node_number[:, :, -1].gather(1, owner[:, :, -1]).flatten()
        return nodes, last_node if rows is None else last_node[rows]

    def attend(self, layer: int, projected: Tensor) -> Tensor:
        """Store the keys and values in [nodes, queries + keys + values], and attend."""
        buffer = self._buffers[layer]
        heads, head_width = buffer.size(2), buffer.size(4)
        parts = projected.view(len(projected), -1, head_width).to(buffer.dtype)
        stored = parts[:, -2 * heads :].unflatten(1, (2, heads))
        buffer[:, self._node_buffer_row, :, self._node_slot] = stored
        groups, _, most_nodes, width = self._mask.shape
        queries = parts.new_zeros(groups, most_nodes, parts.size(1) - 2 * heads, head_width)
        queries[self._place] = parts[:, : -2 * heads]
        keys, values = buffer[:, self._busy_rows, :, :width]
        # Query heads that share a key head become further queries of it, so keys are read once.
        sharing = queries.size(2) // heads
        queries = queries.transpose(1, 2).reshape(groups, heads, -1, head_width)
        mask = self._mask.repeat(1, 1, sharing, 1) if sharing > 1 else self._mask
        if self._reads_whole_buffers:
            scores = (queries * head_width**-0.5) @ keys.mT
            attended = scores.add_(mask).softmax(dim=3) @ values
        else:
            attended = scaled_dot_product_attention(queries, keys, values, mask)
        by_head = attended.reshape(groups, -1, most_nodes, head_width)
        return by_head.transpose(1, 2)[self._place].flatten(1)

    def reorder(self, order: Tensor) -> None:
        kept = order[:: self._beam] // self._beam
        self._slots = self._slots.flatten(0, 1)[order].unflatten(0, (len(kept), self._beam))
        if len(kept) < len(self._buffer_row):
            self._close_gaps(self._buffer_row[kept])
            self._prompt_mask = self._prompt_mask[kept]

    def _close_gaps(self, buffer_row: Tensor) -> None:
        """Move the last documents into the rows of finished ones; the rest stay where they are."""
        inside = self._range(len(buffer_row))
        gaps, outside = inside[~torch.isin(inside, buffer_row)], buffer_row >= len(buffer_row)
        for buffer in self._buffers:
            buffer[:, gaps] = buffer[:, buffer_row[outside]]
        buffer_row[outside] = gaps
        self._buffer_row = buffer_row

    def _free_slots(self, slots: Tensor, count: int) -> Tensor:
        """Each document's lowest `count` slots that no row refers to."""
        size = self._buffers[0].size(3) + count
        # One more column, in front, takes the marks of _NOT_COMPUTED.
        taken = torch.zeros(len(slots), 1 + size, dtype=torch.uint8, device=self._device)
        taken.scatter_(1, slots.flatten(1) + 1, 1)
        return taken[:, 1:].argsort(dim=1, stable=True)[:, :count]

    def _prepare(self, nodes: Nodes, paths: Tensor) -> None:
        """`paths` is [nodes, length]: the slots along a row that passes through each node."""
        prompt_slots = self._prompt_mask.size(1)
        paths = paths + prompt_slots
        self._node_slot = paths.gather(1, nodes.position[:, None])[:, 0]
        self._node_buffer_row = self._buffer_row[nodes.document]
        offsets = self._range(paths.size(1)) - nodes.position[:, None]
        visible = torch.where(offsets > 0, self._node_slot[:, None], paths)
        width = int(visible.max()) + 1
        self._reserve(width)
        if self._reads_whole_buffers:
            width = self._buffers[0].size(3)

        busy, group = self._node_buffer_row.unique(return_inverse=True)
        # A slice reads the buffer in place; a list of rows copies them.
        self._busy_rows = slice(len(busy)) if len(busy) == len(self._buffer_row) else busy
        self._place = (group, nodes.rank_in_document)
        like = self._buffers[0]
        bias = like.new_zeros(1, *visible.shape)
        if self._position_bias:
            bias = self._position_bias(offsets.clamp(max=0)).to(like.dtype)
        rows = like.new_full((len(bias), len(group), width), -math.inf)
        rows[:, :, :prompt_slots] = self._prompt_mask[nodes.document]
        rows.scatter_(2, visible.expand_as(bias), bias)
        mask = like.new_zeros(len(busy), max(nodes.per_document), len(bias), width)
        mask[self._place] = rows.transpose(0, 1)
        self._mask = mask.transpose(1, 2).contiguous()

    def _reserve(self, slots: int) -> None:
        missing = slots - self._buffers[0].size(3)
        if missing > 0:
            for layer, buffer in enumerate(self._buffers):
                live = buffer[:, : len(self._buffer_row)]
                self._buffers[layer] = pad(live, (0, 0, 0, missing + _SLOTS_PER_GROWTH))

    def _range(self, end: int) -> Tensor:
        return torch.arange(end, device=self._device)
