"""Reading Hugging Face models, with failures cut down to one line."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import errors

from cpmi_fairseq.core.errors import CpmiError, first_line


@contextmanager
def _reading(source: str) -> Iterator[None]:
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    # This hides "Loading weights", and leaves the bars of downloads.
    hook = transformers.logging.set_tqdm_hook(
        lambda bar, args, options: bar(*args, **{**options, "disable": True})
    )
    try:
        yield
    except Exception as error:  # Hub, safetensors and pickle errors share no base class.
        raise CpmiError(f"{source}: {_cause(source, error)}") from error
    finally:
        transformers.logging.set_tqdm_hook(hook)
        transformers.logging.set_verbosity(verbosity)


def _cause(source: str, error: Exception) -> str:
    if Path(source).is_dir():
        return f"cannot be read as a Hugging Face model ({first_line(error)})"
    if isinstance(error.__cause__, errors.RepositoryNotFoundError):
        return "no such file or folder, and no such public model on Hugging Face"
    if isinstance(error.__cause__, errors.LocalEntryNotFoundError):
        return "no such file, folder or cached model, and Hugging Face is unreachable or refused it"
    return f"no such file or folder, and Hugging Face did not serve it ({first_line(error)})"


def load_config(source: str) -> Any:
    with _reading(source):
        return transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)


def load_model(source: str, model_class: Any, config: Any = None) -> Any:
    with _reading(source):
        model, report = model_class.from_pretrained(
            source, config=config, dtype=torch.float32, weights_only=True, output_loading_info=True
        )
    missing = set(report["missing_keys"]) - {"final_logits_bias"}
    if missing:
        raise CpmiError(f"{source}: {len(missing)} weights are missing, such as {min(missing)}")
    return model


def load_tokenizer(source: str, tokenizer_class: Any) -> Any:
    """A tokenizer that takes `</s>` or `[SEP]` in a text for text."""
    with _reading(source):
        return tokenizer_class.from_pretrained(
            source, trust_remote_code=False, split_special_tokens=True
        )


def load_bpe(source: str) -> tuple[dict[str, int], list[tuple[str, str]]]:
    """A byte-level BPE's token ids and merges."""
    with _reading(source):
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        merges = json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"]
    ids = tokenizer.get_vocab()
    if len(ids) < 256:
        raise CpmiError(f"{source}: its tokenizer files (vocab.json and merges.txt) are missing")
    return ids, [(left, right) for left, right in merges]
