"""From what a user calls a model to a checkpoint and its tokenizer.

The converters are imported only on a cache miss: transformers takes seconds to import.
"""

import hashlib
import re
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq.data import Dictionary

from cpmi_fairseq.checkpoints.cache import cached_folder
from cpmi_fairseq.checkpoints.card import MODEL_FILE
from cpmi_fairseq.checkpoints.checkpoint import Checkpoint
from cpmi_fairseq.checkpoints.symbols import MARKERS, is_filler
from cpmi_fairseq.core.errors import CpmiError, NotConvertibleError
from cpmi_fairseq.core.files import staged
from cpmi_fairseq.corpus.tokenizer_files import TOKENIZER_FILES

if TYPE_CHECKING:
    from cpmi_fairseq.checkpoints.convert.bpe_dictionary import BpeDictionary

_CHECKPOINT_NAMES = (MODEL_FILE, "checkpoint_best.pt", "checkpoint_last.pt")
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?(?<!\.pt)")
_GPT2_BPE_SOURCE, _GPT2_SIZE = "openai-community/gpt2", 50_257


def find_checkpoint(name: str) -> Checkpoint | None:
    """The fairseq checkpoint that `name` points to; None for a Hugging Face name or folder."""
    path = Path(name)
    for candidate in (path, *(path / file for file in _CHECKPOINT_NAMES)):
        if candidate.is_file():
            return Checkpoint(candidate)
    if path.is_dir() and not (path / "config.json").exists():
        raise CpmiError(f"{name}: holds neither {MODEL_FILE} nor a Hugging Face config.json")
    if not path.is_dir() and not _HUB_NAME.fullmatch(name):
        raise CpmiError(f"{name}: no such file or folder")
    return None


def locate_summarizer(name: str, revision: str | None = None) -> Checkpoint:
    """A Hugging Face BART is converted. Other kinds raise NotConvertibleError."""

    def write(folder: Path) -> None:
        from cpmi_fairseq.checkpoints import hub
        from cpmi_fairseq.checkpoints.convert import convert

        if hub.load_config(name, revision).model_type != "bart":
            raise NotConvertibleError(f"{name}: is not a BART, and so has no fairseq checkpoint")
        convert(name, folder, revision=revision)

    found = find_checkpoint(name)
    if revision is not None and Path(name).exists():
        raise CpmiError(f"{name}: is on this disk, and a revision is for a Hugging Face name")
    return found or Checkpoint(cached_folder(name, revision or "", write) / MODEL_FILE)


def locate_lm(name: str, summarizer: Checkpoint, dictionary: Dictionary) -> Checkpoint:
    """A Hugging Face model is converted onto the summarizer's target `dictionary`."""

    def write(folder: Path) -> None:
        from cpmi_fairseq.checkpoints.convert import convert

        convert(name, folder, _vocabulary(summarizer, dictionary))

    variant = hashlib.sha256("\n".join(dictionary.symbols).encode()).hexdigest()
    return find_checkpoint(name) or Checkpoint(cached_folder(name, variant, write) / MODEL_FILE)


def vocabulary_of(name: str) -> "BpeDictionary":
    from cpmi_fairseq.checkpoints.convert import bart

    checkpoint = find_checkpoint(name)
    if checkpoint is None:
        return bart.vocabulary_of(name)
    return _vocabulary(checkpoint, checkpoint.dictionaries()[1])


def tokenizer_in(checkpoint: Checkpoint) -> str | None:
    """The kind of tokenizer whose files lie beside the checkpoint."""
    for kind, files in TOKENIZER_FILES.items():
        present = all((checkpoint.folder / file).is_file() for file in files)
        if present and checkpoint.card.tokenizer in (None, kind):
            return kind
    return None


def has_gpt2_symbols(dictionary: Dictionary) -> bool:
    """The released fairseq BARTs come without BPE files, but their symbols are GPT-2's ids."""
    words = [symbol for symbol in dictionary.symbols[len(MARKERS) :] if not is_filler(symbol)]
    return all(word.isdecimal() and int(word) < _GPT2_SIZE for word in words)


def locate_tokenizer(checkpoint: Checkpoint, dictionary: Dictionary) -> tuple[str, Path]:
    """The tokenizer's kind and folder."""
    kind = tokenizer_in(checkpoint)
    if kind is not None:
        return kind, checkpoint.folder
    if has_gpt2_symbols(dictionary):
        return "gpt2", cached_folder(_GPT2_BPE_SOURCE, "bpe", _write_gpt2_bpe)
    choices = ", or ".join(" and ".join(files) for files in TOKENIZER_FILES.values())
    raise CpmiError(f"{checkpoint.path}: no tokenizer found; put its {choices} beside it")


def _vocabulary(summarizer: Checkpoint, dictionary: Dictionary) -> "BpeDictionary":
    from cpmi_fairseq.checkpoints.convert.bpe_dictionary import BpeDictionary

    kind, folder = locate_tokenizer(summarizer, dictionary)
    if kind != "gpt2":
        raise CpmiError(
            f"{summarizer.path}: does not use GPT-2's BPE, so it needs a language model trained "
            "on its own dictionary; name one with --lm, or use --lm self"
        )
    return BpeDictionary.read(dictionary.symbols, folder)


def _write_gpt2_bpe(folder: Path) -> None:
    from cpmi_fairseq.checkpoints import hub
    from cpmi_fairseq.checkpoints.convert.bpe_dictionary import BpeDictionary

    with staged(folder) as scratch:
        scratch.mkdir()
        BpeDictionary(list(MARKERS), *hub.load_bpe(_GPT2_BPE_SOURCE)).write(scratch)
