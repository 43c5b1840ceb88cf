"""An int8 linear layer for inputs with a few very large channels, as DeBERTa's have."""

import torch
from torch import Tensor
from torch.nn import functional

from cpmi_fairseq.engine.kernels import fastest_linear
from cpmi_fairseq.engine.linear import Linear

# The share of a channel's size that moves from the input to the weights.
_STRENGTH = 0.5
# A channel that is quiet in the sample may not be so in other texts.
_QUIETEST_QUANTILE = 0.5


class SmoothedLinear:
    """Its first input runs in fp32, and gives each channel's centre and size.

    Later inputs are centred and evened out before they are rounded, and the weights undo that,
    as in SmoothQuant (Xiao et al. 2023).
    """

    def __init__(self, weight: Tensor, bias: Tensor, activation: str | None) -> None:
        self._exact: tuple[Tensor, Tensor] | None = weight, bias
        self._activation = activation
        self._rounded: Linear
        self._gain: Tensor
        self._shift: Tensor

    def __call__(self, x: Tensor) -> Tensor:
        if self._exact is None:
            return self._rounded(torch.addcmul(self._shift, x, self._gain))
        (weight, bias), self._exact = self._exact, None
        centre = x.median(dim=0).values
        sizes = (x - centre).square().mean(dim=0).sqrt()
        sizes = sizes.clamp(min=float(sizes.quantile(_QUIETEST_QUANTILE)) + 1e-6)
        scales = sizes**_STRENGTH / (weight.norm(dim=0) + 1e-6) ** (1 - _STRENGTH)
        self._gain, self._shift = 1 / scales, -centre / scales
        self._rounded = fastest_linear(
            weight * scales, bias + weight @ centre, "int8", self._activation
        )
        y = functional.linear(x, weight, bias)
        return functional.gelu(y) if self._activation else y
