"""Greedy search on one document, several tokens a pass where the summary copies its source.

Such a step is bound by reading the weights, so a pass over a few more tokens costs little more.
The search still chooses every token, from the logits that it would have had.
"""

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor

from cpmi_fairseq.engine.stepper import Decoding, Stepper
from cpmi_fairseq.engine.tree_decoding import TreeDecoding

# How many tokens to propose, by how many of the summary's last ones the source has in a row.
_DRAFT_LENGTHS = {1: 2, 2: 4, 3: 5}
_LONGEST_MATCH = 8


def start_drafting(stepper: Stepper, sources: Sequence[Tensor], beam: int) -> Decoding:
    """`stepper.start`, with drafts if the search is greedy and the stepper can check them."""
    decoding = stepper.start(sources, beam)
    if beam > 1 or not isinstance(decoding, TreeDecoding) or stepper.device.type != "cpu":
        return decoding
    return _DraftingDecoding(
        decoding, [source.tolist() for source in sources], stepper.max_target_tokens
    )


class Drafter:
    """Proposes what follows the source's longest match of a summary's last tokens."""

    def __init__(self, source: list[int], vocabulary_size: int) -> None:
        # A fairseq model's source may have ids that its summaries lack.
        self._source = [token for token in source if token < vocabulary_size]
        self._places = defaultdict(list)
        for place, token in enumerate(self._source):
            self._places[token].append(place)

    def __call__(self, written: list[int]) -> list[int]:
        def matched(place: int) -> int:
            most = min(place + 1, len(written), _LONGEST_MATCH)
            return next(
                (n for n in range(most) if self._source[place - n] != written[-1 - n]), most
            )

        best = max(self._places[written[-1]], key=matched, default=None)
        if best is None:
            return []
        length = _DRAFT_LENGTHS[min(matched(best), max(_DRAFT_LENGTHS))]
        return self._source[best + 1 : best + 1 + length]


class _DraftingDecoding:
    def __init__(self, decoding: TreeDecoding, sources: list[list[int]], positions: int) -> None:
        self._decoding, self._sources, self._positions = decoding, sources, positions
        self._drafter: Drafter | None = None
        # Logits after the prefixes that the last draft would make.
        self._ahead: dict[tuple[int, ...], Tensor] = {}

    def step(self, tokens: Tensor, rows: Tensor | None = None) -> Tensor:
        if len(tokens) > 1:
            return self._decoding.step(tokens, rows)
        written = tokens[0].tolist()
        if tuple(written) not in self._ahead:
            self._drafter = self._drafter or Drafter(
                self._sources[0], self._decoding.vocabulary_size
            )
            proposed = self._drafter(written)[: self._positions - len(written)]
            logits = self._decoding.last_steps(
                torch.tensor([written + proposed]), 1 + len(proposed)
            )
            self._ahead = {(*written, *proposed[:n]): row[None] for n, row in enumerate(logits)}
        return self._ahead.pop(tuple(written))

    def reorder(self, order: Tensor) -> None:
        self._decoding.reorder(order)
        self._sources = [self._sources[row] for row in order.tolist()]
