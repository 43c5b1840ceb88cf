"""Where a model runs."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from cpmi_fairseq.core.errors import CpmiError, first_line
from cpmi_fairseq.core.settings import PRECISIONS
from cpmi_fairseq.engine.linear import cpu_has


def pick_device(name: str | None, precision: str) -> torch.device:
    """The named device, by default a GPU if there is one and the precision allows it."""
    if precision not in PRECISIONS:
        raise CpmiError(f"precision must be one of {', '.join(PRECISIONS)}, not {precision!r}")
    name = name or ("cuda" if torch.cuda.is_available() and precision != "int8" else "cpu")
    try:
        device = torch.empty(0, device=name).device
    except (AssertionError, ImportError, RuntimeError) as error:
        raise CpmiError(f"device {name!r} is not available ({first_line(error)})") from None
    if device.type == "meta":
        raise CpmiError("device 'meta' holds no numbers; use cpu or a GPU")
    if device.type == "cpu" and not cpu_has(precision):
        raise CpmiError(f"this processor has no {precision} instructions; use fp32 or int8")
    return device


@contextmanager
def without_cudnn_attention() -> Iterator[None]:
    """cuDNN plans afresh for each shape, and a search has a new one at every step."""
    was_enabled = torch.backends.cuda.cudnn_sdp_enabled()
    torch.backends.cuda.enable_cudnn_sdp(False)
    try:
        yield
    finally:
        torch.backends.cuda.enable_cudnn_sdp(was_enabled)
