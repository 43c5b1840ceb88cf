"""Which stepper runs a fairseq model."""

from typing import Any

from fairseq.models import bart, transformer, transformer_lm
from fairseq.modules import transformer_layer
from torch import nn

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.engine.layers import Release, keep_layer
from cpmi_fairseq.engine.linear import DTYPES, supports_activation
from cpmi_fairseq.engine.plain import PlainStepper
from cpmi_fairseq.engine.stepper import Stepper
from cpmi_fairseq.engine.tuned import TunedStepper

# Exact classes: a subclass may compute anything.
_TUNED_CLASSES = {
    bart.BARTModel,
    transformer.TransformerModel,
    transformer.TransformerModelBase,
    transformer_lm.TransformerLanguageModel,
    transformer.TransformerEncoder,
    transformer.TransformerEncoderBase,
    transformer.TransformerDecoder,
    transformer.TransformerDecoderBase,
    transformer_layer.TransformerEncoderLayerBase,
    transformer_layer.TransformerDecoderLayerBase,
}
# Optional parts of a stack or layer that the tuned stepper lacks.
_EXTRAS = (
    "adaptive_softmax",
    "project_in_dim",
    "project_out_dim",
    "quant_noise",
    "cross_self_attention",
    "attn_ln",
    "c_attn",
    "ffn_layernorm",
    "w_resid",
)


def make_stepper(
    model: Any,
    precision: str = "fp32",
    *,
    tuned: bool = True,
    left_pad: bool = True,
    release: Release = keep_layer,
    true_logits: bool = False,
) -> Stepper:
    if tuned and can_be_tuned(model):
        return TunedStepper(model, precision, release, true_logits)
    if precision == "int8":
        raise CpmiError("int8 needs the tuned stepper, and so a standard transformer or BART")
    return PlainStepper(model.to(DTYPES[precision]), left_pad)


def can_be_tuned(model: Any) -> bool:
    if type(model) not in _TUNED_CLASSES:
        return False
    stacks = [getattr(model, name) for name in ("encoder", "decoder") if hasattr(model, name)]
    keeps_dropout = any(getattr(part, "apply_during_inference", False) for part in model.modules())
    return not keeps_dropout and all(map(_is_standard, stacks))


def _is_standard(stack: Any) -> bool:
    parts = [stack, *stack.layers]
    extras = (getattr(part, name, None) for part in parts for name in _EXTRAS)
    return (
        all(type(part) in _TUNED_CLASSES for part in parts)
        and all(extra is None or (isinstance(extra, int | float) and not extra) for extra in extras)
        and type(stack.embed_tokens) is nn.Embedding
        and stack.embed_positions is not None
        and supports_activation(str(stack.cfg.activation_fn))
    )
