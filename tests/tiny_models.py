"""Small random Hugging Face models, saved as the released ones are."""

import json
import random
from functools import cache

import torch
import transformers
from tokenizers import ByteLevelBPETokenizer

WORDS = (  # noqa: SIM905
    "the council said river bridge school will open close after storm on Monday with new "
    "plans for a market and library in town that people could use from next year"
).split()


def sentences(count, seed=0, shortest=3, longest=40):
    pick = random.Random(seed)
    return [
        " ".join(pick.choices(WORDS, k=pick.randint(shortest, longest))) + "." for _ in range(count)
    ]


@cache
def _bpe():
    trainer = ByteLevelBPETokenizer()
    trainer.train_from_iterator(sentences(200), vocab_size=360, show_progress=False)
    model = json.loads(trainer.to_str())["model"]
    return sorted(model["vocab"], key=model["vocab"].get), model["merges"]


def _save(folder, model, tokens):
    # Fresh biases and norms are all zeros and ones, which would hide a mix-up among them.
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(0.1 * torch.randn_like(parameter))
    model.save_pretrained(folder)
    (folder / "vocab.json").write_text(json.dumps({t: i for i, t in enumerate(tokens)}))
    merges = "".join(f"{left} {right}\n" for left, right in _bpe()[1])
    (folder / "merges.txt").write_text(f"#version: 0.2\n{merges}", encoding="utf-8")
    return folder


def save_bart(folder, generation=None, seed=0, **changes):
    text_tokens = random.Random(1).sample(_bpe()[0], len(_bpe()[0]))
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *text_tokens, "<|endoftext|>", "madeupword0000"]
    config = {
        "vocab_size": len(tokens),
        "d_model": 32,
        "encoder_layers": 2,
        "decoder_layers": 2,
        "encoder_attention_heads": 4,
        "decoder_attention_heads": 4,
        "encoder_ffn_dim": 48,
        "decoder_ffn_dim": 48,
        "init_std": 0.35,
        **changes,
    }
    torch.manual_seed(seed)
    model = transformers.BartForConditionalGeneration(transformers.BartConfig(**config))
    if generation is None:
        generation = {"forced_bos_token_id": 0, "num_beams": 3, "min_length": 5, "max_length": 15}
    model.generation_config.update(**generation)
    return _save(folder, model, [*tokens, "<mask>"])


def save_gpt2(folder, seed=0, **changes):
    tokens = [*_bpe()[0], "<|endoftext|>"]
    end = len(tokens) - 1
    config = {"n_embd": 24, "n_layer": 2, "n_head": 3, "initializer_range": 0.3, **changes}
    config.update(vocab_size=len(tokens), bos_token_id=end, eos_token_id=end)
    torch.manual_seed(seed)
    return _save(folder, transformers.GPT2LMHeadModel(transformers.GPT2Config(**config)), tokens)
