"""Cross-attention keys and values: once for each document, never for each beam."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from torch.nn.utils.rnn import pad_sequence

from cpmi_fairseq.engine.cpu_attention import attend_to_source
from cpmi_fairseq.engine.prefix_tree import Nodes

# For each document and layer: keys [head, head width, token], values [head, token, head width]
KeysValues = list[list[tuple[Tensor, Tensor]]]


class UnpaddedSources:
    """One attention call a document. On a CPU, reading padding costs more than the calls."""

    def __init__(self, documents: KeysValues) -> None:
        self._documents = documents

    def attend(self, nodes: Nodes, layer: int, queries: Tensor) -> Tensor:
        example = self._documents[0][layer][0]
        heads, head_width, _ = example.shape
        by_head = (queries * head_width**-0.5).to(example.dtype).view(len(queries), heads, -1)
        parts = by_head.transpose(0, 1).split(nodes.per_document, dim=1)
        attended = [
            attend_to_source(part, *document[layer]).transpose(0, 1)
            for part, document in zip(parts, self._documents, strict=True)
            if part.size(1)
        ]
        return torch.cat(attended).view(len(queries), -1)

    def keep(self, documents: Sequence[int]) -> None:
        self._documents = [self._documents[document] for document in documents]


class PaddedSources:
    """One attention call a batch. On a GPU, the calls cost more than the padding."""

    def __init__(self, documents: KeysValues) -> None:
        # Each is [keys and values, document, head, source token, head width].
        self._layers = [
            pad_sequence([torch.stack([k.mT, v]).permute(2, 0, 1, 3) for k, v in layer])
            .permute(2, 1, 3, 0, 4)
            .contiguous()
            for layer in zip(*documents, strict=True)
        ]
        visible = [keys.new_zeros(keys.size(2)) for (keys, _), *_ in documents]
        self._mask = pad_sequence(visible, batch_first=True, padding_value=-math.inf)[:, None, None]

    def attend(self, nodes: Nodes, layer: int, queries: Tensor) -> Tensor:
        keys, values = self._layers[layer]
        documents, heads, _, head_width = keys.shape
        place = (nodes.document, nodes.rank_in_document)
        padded = keys.new_zeros(documents, max(nodes.per_document), heads, head_width)
        padded[place] = queries.view(-1, heads, head_width).to(keys.dtype)
        attended = scaled_dot_product_attention(padded.transpose(1, 2), keys, values, self._mask)
        return attended.transpose(1, 2)[place].flatten(1)

    def keep(self, documents: Sequence[int]) -> None:
        kept = torch.tensor(documents, device=self._mask.device)
        for number, layer in enumerate(self._layers):
            self._layers[number] = layer[:, kept]
        self._mask = self._mask[kept]
