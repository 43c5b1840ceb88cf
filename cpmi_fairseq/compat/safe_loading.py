"""Lets torch's safe loader open fairseq checkpoints, and keeps code in them from running."""

import argparse
import ast
import collections
import sys
from typing import Any

import numpy
import torch
from fairseq.logging import meters

_METERS = (meters.AverageMeter, meters.StopwatchMeter, meters.TimeMeter)
_MOST_REPEATS = 10_000

# These pass strings from a checkpoint's config to eval().
_MODULES_THAT_EVAL = (
    "fairseq.utils",
    "fairseq.criterions.ctc",
    "fairseq.models.fconv",
    "fairseq.models.fconv_lm",
    "fairseq.models.fconv_self_att",
    "fairseq.models.hubert.hubert",
    "fairseq.models.lightconv_lm",
    "fairseq.models.speech_to_text.s2t_wav_transformer",
    "fairseq.models.transformer_lm",
    "fairseq.models.wav2vec.wav2vec",
    "fairseq.models.wav2vec.wav2vec2",
    "fairseq.data.audio.raw_audio_dataset",
)


def _value_of(node: ast.expr) -> Any:
    if isinstance(node, ast.BinOp):
        left, right = _value_of(node.left), _value_of(node.right)
        if isinstance(node.op, ast.Add):
            return left + right
        counts = [side for side in (left, right) if isinstance(side, int)]
        if isinstance(node.op, ast.Mult) and all(count <= _MOST_REPEATS for count in counts):
            return left * right
    return ast.literal_eval(node)


def eval_config_value(text: str) -> Any:
    """Evaluate literals and their sums and products, such as `[(512, 3)] * 20`."""
    try:
        return _value_of(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, ValueError):
        raise ValueError(f"refusing to run {text!r} from a model's config") from None


def repair() -> None:
    numpy_scalar = numpy.float64().__reduce__()[0]
    allowed: list[Any] = [
        argparse.Namespace,
        collections.defaultdict,
        *_METERS,
        # Older checkpoints name the meters and numpy's scalars by their former modules.
        *((meter, f"fairseq.meters.{meter.__name__}") for meter in _METERS),
        (numpy_scalar, "numpy.core.multiarray.scalar"),
        (numpy_scalar, "numpy._core.multiarray.scalar"),
        numpy.dtype,
        *(type(numpy.dtype(kind)) for kind in ("float32", "float64", "int32", "int64")),
    ]
    torch.serialization.add_safe_globals(allowed)
    for name in _MODULES_THAT_EVAL:
        if name in sys.modules:
            vars(sys.modules[name])["eval"] = eval_config_value
