"""Grouping a stream into batches by cost, in order."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import torch

Item = TypeVar("Item")

_CPU_BYTES = 1 << 30
# Matrix products gain little beyond these, and a kill would lose more work.
_MOST_ROWS = {"cpu": 256, "gpu": 1024}


def batches(
    items: Iterable[Item],
    cost: Callable[[Item], int],
    budget: float,
    most: float = float("inf"),
    padded: bool = False,
) -> Iterator[list[Item]]:
    """Runs of at most `most` items within `budget`. An item over the budget goes alone.

    If they are `padded`, each item of a run costs as much as its dearest.
    """
    batch: list[Item] = []
    prices: list[int] = []
    for item in items:
        prices.append(cost(item))
        if batch and (len(prices) * max(prices) if padded else sum(prices)) > budget:
            yield batch
            batch, prices = [], prices[-1:]
        batch.append(item)
        if len(batch) >= most:
            yield batch
            batch, prices = [], []
    if batch:
        yield batch


def memory_budget(device: torch.device) -> int:
    """Bytes that one batch's caches may take."""
    if device.type == "cuda":
        # A quarter, because sources are briefly held twice, and activations need room.
        return torch.cuda.mem_get_info(device)[0] // 4
    return _CPU_BYTES


def most_documents(device: torch.device, beam: int) -> int:
    return max(1, _MOST_ROWS["cpu" if device.type == "cpu" else "gpu"] // beam)
