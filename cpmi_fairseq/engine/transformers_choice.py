"""Which stepper runs a Hugging Face model."""

from typing import Any

from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.engine.kernels import fastest_linear
from cpmi_fairseq.engine.linear import DTYPES
from cpmi_fairseq.engine.llama import LlamaStepper, is_standard_llama
from cpmi_fairseq.engine.stepper import Stepper
from cpmi_fairseq.engine.t5 import T5Stepper, is_standard_t5
from cpmi_fairseq.engine.transformers_plain import is_recurrent, plain_stepper


def make_transformers_stepper(model: Any, precision: str, tuned: bool = True) -> Stepper:
    """Takes the model over: its weights are repacked for the precision."""
    model.eval().requires_grad_(False)
    if tuned and is_standard_t5(model):
        return T5Stepper(model, precision)
    if tuned and is_standard_llama(model):
        return LlamaStepper(model, precision)
    _cast(model, precision)
    # Recurrent layers read their weights directly, so those cannot be packed.
    if precision == "int8" and is_recurrent(model):
        raise CpmiError(f"int8 is not available for {model.config.model_type} models")
    if precision == "int8" or (tuned and model.device.type == "cpu" and not is_recurrent(model)):
        _pack_linear_layers(model, precision)
    return plain_stepper(model)


def _cast(model: Any, precision: str) -> None:
    """Layers that overflow fp16, such as the last of T5's feed-forward blocks, stay in fp32."""
    exempt = set(model._keep_in_fp32_modules or ()) if precision == "fp16" else set()
    kept = [part for name, part in model.named_modules() if name.rpartition(".")[2] in exempt]
    exact = {weight: weight.data.float() for part in kept for weight in part.parameters()}
    model.to(DTYPES[precision])
    for weight, values in exact.items():
        weight.data = values


class _PackedLinear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor | None, precision: str) -> None:
        super().__init__()
        self._linear = fastest_linear(weight.contiguous(), bias, precision)
        self.out_features, self.in_features = weight.shape
        # Some layers ask their weights for the type to compute in.
        self.weight = weight.new_empty(0)

    def forward(self, x: Tensor) -> Tensor:
        return self._linear(x.reshape(-1, self.in_features).contiguous()).view(*x.shape[:-1], -1)


def _pack_linear_layers(model: Any, precision: str) -> None:
    head = model.get_output_embeddings()
    for module in list(model.modules()):
        for name, child in list(module.named_children()):
            if type(child) in (nn.Linear, Conv1D) and child is not head:
                weight = child.weight.T if type(child) is Conv1D else child.weight
                own = precision if weight.dtype == DTYPES[precision] else "fp32"
                setattr(module, name, _PackedLinear(weight, child.bias, own))
