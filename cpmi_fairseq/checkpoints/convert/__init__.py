"""Hugging Face BART and GPT-2 models as fairseq checkpoints over one dictionary."""

from pathlib import Path

from cpmi_fairseq.checkpoints import hub
from cpmi_fairseq.checkpoints.convert import bart, gpt2
from cpmi_fairseq.checkpoints.convert.bpe_dictionary import BpeDictionary
from cpmi_fairseq.core.errors import CpmiError, NotConvertibleError
from cpmi_fairseq.core.files import staged
from cpmi_fairseq.core.settings import DEFAULT_MODEL


def convert(
    source: str, folder: Path, vocabulary: BpeDictionary | None = None, revision: str | None = None
) -> None:
    """Write the model folder for a Hugging Face name or folder, whole or not at all.

    A language model is laid out over `vocabulary`, by default that of the released BARTs.
    """
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise CpmiError(f"{folder}: already exists; choose a new or empty folder")
    config = hub.load_config(source, revision)
    if getattr(config, "quantization_config", None) or hub.has_adapter(source, revision):
        raise NotConvertibleError(f"{source}: is quantized or has an adapter, so it cannot convert")
    if config.model_type == "bart":
        converted = bart.convert(source, config, revision)
    elif config.model_type == "gpt2":
        vocabulary = vocabulary or bart.vocabulary_of(DEFAULT_MODEL)
        converted = gpt2.convert(source, config, vocabulary, revision)
    else:
        raise NotConvertibleError(
            f"{source}: is a {config.model_type} model; only bart and gpt2 convert, "
            "and `cpmi summarize --model` takes any other as it is"
        )
    with staged(folder.resolve()) as scratch:
        scratch.mkdir()
        converted.write(scratch)
