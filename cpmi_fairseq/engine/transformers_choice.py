"""Which stepper runs a Hugging Face model."""

from typing import Any

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.engine.kernels import fastest_linear
from cpmi_fairseq.engine.linear import DTYPES
from cpmi_fairseq.engine.llama import LlamaStepper, is_standard_llama
from cpmi_fairseq.engine.packing import cast, has_stock_layers, pack_linear_layers
from cpmi_fairseq.engine.stepper import Stepper
from cpmi_fairseq.engine.t5 import T5Stepper, is_standard_t5
from cpmi_fairseq.engine.transformers_plain import is_recurrent, plain_stepper


def make_transformers_stepper(
    model: Any, precision: str, tuned: bool = True, true_logits: bool = False
) -> Stepper:
    """Takes the model over, and repacks its weights. `true_logits` is `output_projection`'s."""
    model.eval().requires_grad_(False)
    is_stock = has_stock_layers(model)
    if tuned and is_stock and is_standard_t5(model):
        return T5Stepper(model, precision, true_logits)
    if tuned and is_stock and is_standard_llama(model):
        return LlamaStepper(model, precision, true_logits)
    # Recurrent layers and adapters read weights directly, so those cannot be packed.
    can_be_packed = is_stock and not is_recurrent(model)
    is_quantized = getattr(model, "is_quantized", False)
    if (precision == "int8" and not can_be_packed) or (
        is_quantized and model.dtype != DTYPES[precision]
    ):
        kind = f"{model.config.model_type} models" if is_stock else "an adapted or quantized model"
        raise CpmiError(f"{precision} is not available for {kind}; use fp32")
    if precision == "int8" or (tuned and can_be_packed and model.device.type == "cpu"):
        pack_linear_layers(model, precision, fastest_linear, frees_weights=True)
    elif not is_quantized:
        cast(model, precision)
    return plain_stepper(model)
