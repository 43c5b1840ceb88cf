"""The fused encoder path crashes on current torch and keeps a second copy of the weights."""

import functools
from typing import Any

from fairseq.modules.transformer_layer import TransformerEncoderLayerBase
from torch import nn

_COPIES = [
    f"{layer}_{part}"
    for layer in ("in_proj", "out_proj", "fc1", "fc2")
    for part in ("weight", "bias")
]


def repair() -> None:
    stock_init = TransformerEncoderLayerBase.__init__

    @functools.wraps(stock_init)
    def init(self: Any, *args: Any, **kwargs: Any) -> None:
        stock_init(self, *args, **kwargs)
        self.can_use_fastpath = False
        for name in _COPIES:
            delattr(self, name)

    def load(self: Any, state_dict: dict[str, Any], prefix: str, *args: Any) -> None:
        # Checkpoints written by an unrepaired 0.12.2 hold the copies.
        for name in _COPIES:
            state_dict.pop(prefix + name, None)
        nn.Module._load_from_state_dict(self, state_dict, prefix, *args)

    TransformerEncoderLayerBase.__init__ = init
    TransformerEncoderLayerBase._load_from_state_dict = load
