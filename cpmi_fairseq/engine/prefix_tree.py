"""Which prefixes of each document have been computed, and the slot that each one's keys are in.

A document's hypotheses form a tree, with a slot for each node. So reordering beams moves no keys,
slots of dead branches are reused, and a node is not computed until a wanted row needs it.
"""

import itertools
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

# Slots beyond max_len that a document's tree typically needs, for each beam.
BRANCH_SLOTS = 10
_ROOT = -1

# (the parent's slot, a token) -> the child's slot
_Children = dict[tuple[int, int], int]


@dataclass(frozen=True)
class Nodes:
    """The nodes that one pass computes, grouped by document. Tensors are [nodes]."""

    token: Tensor
    position: Tensor
    document: Tensor
    rank_in_document: Tensor
    per_document: list[int]


@dataclass(frozen=True)
class Growth:
    """What `PrefixTree.extend` added."""

    nodes: Nodes
    last_node: Tensor  # [wanted rows]
    paths: Tensor  # [wanted rows, length]: the slots along each
    path_of_node: Tensor  # [nodes]: a path that passes through each
    slots_needed: list[int]  # for each document


class PrefixTree:
    """It is kept in Python, so that a GPU is waited for once a step."""

    def __init__(self, documents: int, beam: int) -> None:
        self._beam = beam
        self._children: list[_Children] = [{} for _ in range(documents)]

    def extend(self, tokens: Tensor, rows: Tensor | None) -> Growth:
        """Give slots to the nodes that `rows` lack, and free those that no row passes through."""
        sequences = tokens.tolist()
        wanted = range(len(sequences)) if rows is None else rows.tolist()
        places = defaultdict(list)
        for place, row in enumerate(wanted):
            places[row // self._beam].append(place)
        paths: list[list[int]] = [[] for _ in wanted]
        last_node, nodes = [0] * len(wanted), []
        per_document, slots_needed = [0] * len(self._children), [0] * len(self._children)
        for document in sorted(places):
            first = document * self._beam
            known = self._prune(document, sequences[first : first + self._beam])
            children = self._children[document]
            taken = set(children.values())
            free = (slot for slot in itertools.count() if slot not in taken)
            node_in: dict[int, int] = {}
            for place in places[document]:
                path = paths[place] = list(known[wanted[place] - first])
                for token in sequences[wanted[place]][len(path) :]:
                    key = path[-1] if path else _ROOT, token
                    if key not in children:
                        children[key] = next(free)
                        nodes.append((token, len(path), document, len(node_in), place))
                        node_in[children[key]] = len(nodes) - 1
                    path.append(children[key])
                last_node[place] = node_in[path[-1]]
            per_document[document], slots_needed[document] = (
                len(node_in),
                1 + max(children.values()),
            )
        token, position, owner, rank, path_of_node = _tensor(list(zip(*nodes, strict=True)), tokens)
        found = Nodes(token, position, owner, rank, per_document)
        return Growth(
            found, _tensor(last_node, tokens), _tensor(paths, tokens), path_of_node, slots_needed
        )

    def keep(self, documents: list[int]) -> None:
        self._children = [self._children[document] for document in documents]

    def _prune(self, document: int, sequences: list[list[int]]) -> list[list[int]]:
        """Keep the nodes before each sequence's last token, and return the slots along each."""
        children, kept, paths = self._children[document], {}, []
        for sequence in sequences:
            slot, path = _ROOT, []
            for token in sequence[:-1]:
                key = slot, token
                if key not in children:
                    break
                slot = kept[key] = children[key]
                path.append(slot)
            paths.append(path)
        self._children[document] = kept
        return paths


def surviving_documents(order: Tensor, beam: int) -> list[int]:
    """The documents that a reordering of their rows keeps."""
    return [row // beam for row in order[::beam].tolist()]


def _tensor(values: list[Any], like: Tensor) -> Tensor:
    return torch.from_numpy(np.array(values, dtype=np.int64)).to(
        like.device, non_blocking=like.is_cuda
    )
