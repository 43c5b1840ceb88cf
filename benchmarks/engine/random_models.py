"""Model folders with random weights over BART's dictionary, for measuring time and memory."""

from argparse import Namespace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from fairseq import models

from cpmi_fairseq.checkpoints.cache import cached_folder
from cpmi_fairseq.checkpoints.card import ModelCard
from cpmi_fairseq.checkpoints.convert.converted import Converted
from cpmi_fairseq.checkpoints.locate import locate_summarizer, vocabulary_of
from cpmi_fairseq.core.files import staged
from cpmi_fairseq.core.settings import DEFAULT_MODEL


def random_pair(**sizes: int) -> tuple[str, str]:
    """tranS2S's architecture and its LM's. `sizes`, such as `layers`, apply to every stack."""
    shape = {f"{side}_{n}": size for side in ("encoder", "decoder") for n, size in sizes.items()}
    summarizer, lm = (
        str(cached_folder(arch, repr(sizes), partial(_write, arch, task, shape)))
        for arch, task in (
            ("transformer_wmt_en_de", "translation"),
            ("transformer_lm_gpt", "language_modeling"),
        )
    )
    return summarizer, lm


def _write(arch: str, task: str, shape: dict[str, Any], folder: Path) -> None:
    dictionary = locate_summarizer(DEFAULT_MODEL).dictionaries()[1]
    # transformer_lm_gpt, at transformer_lm's sizes: only it fills in every default.
    base = {"decoder_embed_dim": 512, "decoder_ffn_embed_dim": 2048, "decoder_layers": 6}
    base |= {"decoder_attention_heads": 8, "max_target_positions": 1024}
    args = Namespace(_name=arch, arch=arch, task=task, decoder_layers_to_keep=None, **base | shape)
    args.share_all_embeddings = args.share_decoder_input_output_embed = True
    models.ARCH_CONFIG_REGISTRY[arch](args)
    torch.manual_seed(0)
    sides = SimpleNamespace(source_dictionary=dictionary, target_dictionary=dictionary)
    weights = models.ARCH_MODEL_REGISTRY[arch].build_model(args, sides).state_dict()
    vocabulary, card = vocabulary_of(DEFAULT_MODEL), ModelCard(tokenizer="gpt2")
    with staged(folder) as scratch:
        scratch.mkdir()
        Converted(dict(weights), args, {"_name": task, "data": ""}, vocabulary, card).write(scratch)
