"""Reading Hugging Face models through transformers."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers

from cpmi_fairseq.checkpoints.hub_files import explained
from cpmi_fairseq.core.errors import CpmiError

_FEWEST_TOKENS = 4
_WRITERS = ("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")


@contextmanager
def _reading(source: str) -> Iterator[None]:
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    # This hides "Loading weights", and leaves the bars of downloads.
    hook = transformers.logging.set_tqdm_hook(
        lambda bar, args, options: bar(*args, **{**options, "disable": True})
    )
    try:
        with explained(source):
            yield
    finally:
        transformers.logging.set_tqdm_hook(hook)
        transformers.logging.set_verbosity(verbosity)


def load_config(source: str, revision: str | None = None) -> Any:
    with _reading(source):
        return transformers.AutoConfig.from_pretrained(
            source, revision=revision, trust_remote_code=False
        )


def has_adapter(source: str, revision: str | None = None) -> bool:
    """Whether a LoRA or another of PEFT's adapters lies beside the weights."""
    with _reading(source):
        return transformers.utils.find_adapter_config_file(source, revision=revision) is not None


def load_model(source: str, model_class: Any, config: Any = None, **options: Any) -> Any:
    """`options` are those of `from_pretrained`, such as `revision` and `dtype`."""
    options = {"dtype": torch.float32, **options}
    with _reading(source):
        model, report = model_class.from_pretrained(
            source, config=config, weights_only=True, output_loading_info=True, **options
        )
    missing = set(report["missing_keys"]) - {"final_logits_bias"}
    if missing:
        raise CpmiError(f"{source}: {len(missing)} weights are missing, such as {min(missing)}")
    # transformers skips a quantization that it does not know, and drops the weights' scales.
    unused, is_quantized = report["unexpected_keys"], getattr(model, "is_quantized", False)
    if unused and getattr(model.config, "quantization_config", None) and not is_quantized:
        raise CpmiError(f"{source}: is quantized in a way that transformers cannot read")
    return model


def load_tokenizer(source: str, tokenizer_class: Any, revision: str | None = None) -> Any:
    """A tokenizer that takes `</s>` or `[SEP]` in a text for text."""
    with _reading(source):
        return tokenizer_class.from_pretrained(
            source, revision=revision, trust_remote_code=False, split_special_tokens=True
        )


def load_generative(source: str, revision: str | None, **options: Any) -> tuple[Any, Any]:
    """An encoder-decoder or a causal language model, and its tokenizer."""
    config = load_config(source, revision)
    seq2seq, causal = transformers.AutoModelForSeq2SeqLM, transformers.AutoModelForCausalLM
    model_class = seq2seq if config.is_encoder_decoder else causal
    # A BERT would load as a causal model, and write nonsense.
    writes = any(name.endswith(_WRITERS) for name in config.architectures or _WRITERS)
    if type(config) not in model_class._model_mapping or not (writes or config.is_encoder_decoder):
        kind = (config.architectures or [config.model_type])[0]
        raise CpmiError(f"{source}: is a {kind}, not an encoder-decoder or a causal language model")
    if not transformers.utils.is_peft_available() and has_adapter(source, revision):
        raise CpmiError(f"{source}: has an adapter, which needs `pip install peft`")
    options = {"revision": revision, "trust_remote_code": False, **options}
    with _reading(source):
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            source, revision=revision, trust_remote_code=False
        )
    # Without its files, a tokenizer loads with little but its special tokens.
    if len(tokenizer) - len(tokenizer.added_tokens_decoder) < _FEWEST_TOKENS:
        raise CpmiError(f"{source}: its tokenizer files are missing")
    return load_model(source, model_class, **options), tokenizer


def load_bpe(
    source: str, revision: str | None = None
) -> tuple[dict[str, int], list[tuple[str, str]]]:
    """A byte-level BPE's token ids and merges."""
    with _reading(source):
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            source, revision=revision, trust_remote_code=False
        )
        merges = json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"]
    ids = tokenizer.get_vocab()
    if len(ids) < 256:
        raise CpmiError(f"{source}: its tokenizer files (vocab.json and merges.txt) are missing")
    return ids, [(left, right) for left, right in merges]
