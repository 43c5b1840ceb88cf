"""Lets the first worker pass a checkpoint to the others, and lets workers share the cores."""

from typing import Any

import torch
from fairseq.distributed import utils

from .torchrun import share_cores

_stock_broadcast_tensors = utils.broadcast_tensors
_stock_distributed_init = utils.distributed_init


def _broadcast_object(obj: Any, src_rank: int, group: Any, dist_device: torch.device) -> Any:
    """fairseq sends this through `torch.load`, which now refuses a config and fairseq's own marks.

    The sender is a worker of the same job, which has already opened the file safely.
    """
    box = [obj]
    torch.distributed.broadcast_object_list(box, src=src_rank, group=group, device=dist_device)
    return box[0]


def _broadcast_tensors(tensors: list[torch.Tensor] | None, *args: Any, **options: Any) -> Any:
    """Receivers assume row-major order, so a transposed weight would arrive scrambled."""
    in_order = tensors and [tensor.contiguous() for tensor in tensors]
    return _stock_broadcast_tensors(in_order, *args, **options)


def _distributed_init(cfg: Any) -> Any:
    share_cores()
    return _stock_distributed_init(cfg)


def repair() -> None:
    utils._broadcast_object_slow = _broadcast_object
    utils.broadcast_tensors = _broadcast_tensors
    utils.distributed_init = _distributed_init
