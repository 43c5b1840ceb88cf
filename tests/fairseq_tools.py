"""Running fairseq's commands, and building small models of its architectures."""

import contextlib
import importlib
import io
import math
import subprocess
import sys
from argparse import Namespace
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import torch
from fairseq import models
from fairseq.data import Dictionary
from torch.nn.utils.rnn import pad_sequence

ROOT = Path(__file__).parent.parent
PLUGIN = ("--user-dir", ROOT / "cpmi_fairseq", "--task", "cpmi")


def best_for(generator, sources):
    """The best hypothesis for each source, through the entry point that fairseq calls."""
    sample = {"net_input": {"src_tokens": pad_sequence(list(sources), True, generator.pad)}}
    return [ranked[0] for ranked in generator.generate(None, sample)]


def run_here(command, *args):
    """In this process, which spares the seconds of importing fairseq. Returns what it prints."""
    out = io.StringIO()
    argv = [f"fairseq-{command}", *map(str, args)]
    with mock.patch.object(sys, "argv", argv), contextlib.redirect_stdout(out):
        importlib.import_module(f"fairseq_cli.{command}").cli_main()
    return out.getvalue()


def run_installed(command, *args, **options):
    """As a user would."""
    argv = [Path(sys.executable).parent / command, *map(str, args)]
    return subprocess.run(argv, capture_output=True, text=True, check=False, **options)


def hypotheses(output):
    """{id: [hypothesis, ...]} from the H-, D- and P- lines, in nats."""
    found = {}
    for line in output.splitlines():
        if line[:2] in ("H-", "D-", "P-"):
            label, *cells = line.split("\t")
            ranked = found.setdefault(int(label[2:]), [])
            if label[0] == "H":
                ranked.append(SimpleNamespace(score=float(cells[0]) * math.log(2), tokens=cells[1]))
            elif label[0] == "D":
                ranked[-1].text = cells[1]
            else:
                ranked[-1].steps = [float(bits) * math.log(2) for bits in cells[0].split()]
    return found


def dictionary_of(words):
    dictionary = Dictionary()
    for number in range(words):
        dictionary.add_symbol(f"w{number}")
    return dictionary


def random_model(arch, dictionary, seed=0, spread=0.3, **changes):
    sizes = {"embed_dim": 16, "ffn_embed_dim": 24, "layers": 2, "attention_heads": 2}
    args = {
        f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()
    }
    args.update(arch=arch, max_source_positions=128, max_target_positions=128, task="translation")
    args.update(criterion="cross_entropy")
    args = Namespace(**{**args, **changes})
    models.ARCH_CONFIG_REGISTRY[arch](args)
    task = SimpleNamespace(source_dictionary=dictionary, target_dictionary=dictionary)
    torch.manual_seed(seed)
    model = models.ARCH_MODEL_REGISTRY[arch].build_model(args, task)
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(spread * torch.randn_like(parameter))
    return model.eval().requires_grad_(False)


def random_lm(dictionary, seed=1, **changes):
    return random_model(
        "transformer_lm_gpt", dictionary, seed, decoder_layers_to_keep=None, **changes
    )


def random_sources(dictionary, lengths, seed=0):
    generator = torch.Generator().manual_seed(seed)
    words = [torch.randint(4, len(dictionary), (size,), generator=generator) for size in lengths]
    return [torch.cat([each, torch.tensor([dictionary.eos()])]) for each in words]


def uncached_logprobs(model, source, prefix, temperature=1.0):
    """[length, vocabulary] from one whole forward pass of fairseq's own model."""
    if hasattr(model, "encoder"):
        logits = model(source[None], torch.tensor([len(source)]), prefix[None])[0]
    else:
        logits = model(prefix[None])[0]
    return (logits[0] / temperature).log_softmax(dim=1)
