"""Small random models in the shape of each family, saved as the released ones are."""

import copy
from functools import cache
from types import SimpleNamespace

import pytest
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from tests.tiny_models import sentences

SPECIAL = ["<pad>", "</s>", "<unk>", "<s>", "<|user|>", "<|end|>", "en_XX"]
PAD, EOS, _, BOS, _, END, LANGUAGE = range(len(SPECIAL))
CHAT = "<s>{% for m in messages %}<|user|>{{ m.content }}<|end|>\n{% endfor %}<|user|>bot\n"

_BART_LIKE = {"d_model": 32, "encoder_layers": 2, "decoder_layers": 2, "init_std": 0.3}
_BART_LIKE |= {"encoder_attention_heads": 4, "decoder_attention_heads": 4}
_BART_LIKE |= {"encoder_ffn_dim": 48, "decoder_ffn_dim": 48, "forced_eos_token_id": None}
_T5 = {"d_model": 32, "d_kv": 6, "d_ff": 48, "num_layers": 2, "num_heads": 4}
_T5 |= {"decoder_start_token_id": PAD, "relative_attention_max_distance": 20}
_CAUSAL = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "head_dim": 8}
_CAUSAL |= {"num_attention_heads": 4, "num_key_value_heads": 2, "initializer_range": 0.3}
_CAUSAL |= {"max_position_embeddings": 400}
_GRANITE = {"embedding_multiplier": 3.0, "attention_multiplier": 0.2}
_GRANITE |= {"residual_multiplier": 0.6, "logits_scaling": 0.7}
_T5GEMMA = {**_CAUSAL, "vocab_size": 364, "sliding_window": 16, "query_pre_attn_scalar": 8}
_PROPHETNET = {"hidden_size": 32, "encoder_ffn_dim": 48, "decoder_ffn_dim": 48, "init_std": 0.3}
_PROPHETNET |= {"num_encoder_layers": 2, "num_encoder_attention_heads": 4}
_PROPHETNET |= {"num_decoder_layers": 2, "num_decoder_attention_heads": 4}
_SWITCH = {**_T5, "num_decoder_layers": 2, "num_experts": 2, "expert_capacity": 64}
_SWITCH |= {"num_sparse_encoder_layers": 1, "num_sparse_decoder_layers": 1}
_LONGROPE = {"rope_type": "longrope", "rope_theta": 10_000.0, "factor": 4.0}
_LONGROPE |= {"short_factor": [1.0] * 4, "long_factor": [4.0] * 4}
# name: (model type, config, whether it chats, generation config)
FAMILIES = {
    "t5": ("t5", _T5, False, {}),
    "flan": ("t5", {**_T5, "feed_forward_proj": "gated-gelu"}, False, {}),
    "pegasus": ("pegasus", {**_BART_LIKE, "decoder_start_token_id": PAD}, False, {}),
    "mbart": (
        "mbart",
        _BART_LIKE,
        False,
        {"decoder_start_token_id": EOS, "forced_bos_token_id": LANGUAGE},
    ),
    "led": ("led", {**_BART_LIKE, "attention_window": 8, "decoder_start_token_id": EOS}, False, {}),
    "llama": ("llama", _CAUSAL, True, {"eos_token_id": [END, EOS]}),
    "qwen2": ("qwen2", _CAUSAL, True, {"eos_token_id": [END, EOS]}),
    "qwen3": ("qwen3", _CAUSAL, False, {}),
    "granite": ("granite", _CAUSAL | _GRANITE, True, {"eos_token_id": [END, EOS]}),
    "gemma": ("gemma2", {**_CAUSAL, "sliding_window": 16}, True, {"eos_token_id": [EOS, END]}),
    "mamba": (
        "mamba",
        {"hidden_size": 24, "num_hidden_layers": 1, "initializer_range": 0.5},
        False,
        {},
    ),
    "gpt2": (
        "gpt2",
        {"n_embd": 24, "n_layer": 2, "n_head": 3, "initializer_range": 0.3},
        False,
        {},
    ),
    "lfm2": ("lfm2", {**_CAUSAL, "layer_types": ["conv", "full_attention"]}, True, {}),
    "t5gemma": ("t5gemma", {"encoder": _T5GEMMA, "decoder": _T5GEMMA}, False, {}),
    "prophetnet": ("prophetnet", {**_PROPHETNET, "decoder_start_token_id": EOS}, False, {}),
    "switch": ("switch_transformers", _SWITCH, False, {}),
}
# These change their attention with the input's length, and have tests of their own.
CHANGING = {
    "bigbird": (
        "bigbird_pegasus",
        {**_BART_LIKE, "block_size": 4, "num_random_blocks": 1, "decoder_start_token_id": BOS},
        False,
        {},
    ),
    "phi3": (
        "phi3",
        {**_CAUSAL, "original_max_position_embeddings": 40, "rope_parameters": _LONGROPE},
        False,
        {},
    ),
}


def _tokenizer(is_causal, chats, size):
    backend = Tokenizer(models.BPE())
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=size, special_tokens=SPECIAL, initial_alphabet=alphabet, show_progress=False
    )
    backend.train_from_iterator(sentences(200), trainer)
    if not is_causal:
        backend.post_processor = processors.TemplateProcessing("$A </s>", None, [("</s>", EOS)])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend,
        pad_token="<pad>",
        eos_token="</s>",
        bos_token="<s>",
        chat_template=CHAT if chats else None,
        padding_side="left" if is_causal else "right",
    )


def save_family(folder, name, seed=0, vocabulary=360, config=(), **generation):
    kind, shape, chats, own = copy.deepcopy((FAMILIES | CHANGING)[name])
    shape |= dict(config)
    ids = {"pad_token_id": PAD, "eos_token_id": EOS, "bos_token_id": BOS}
    # As in real models, a few rows have no token.
    config = transformers.AutoConfig.for_model(kind, vocab_size=vocabulary + 4, **ids, **shape)
    is_causal = not config.is_encoder_decoder
    auto = transformers.AutoModelForCausalLM if is_causal else transformers.AutoModelForSeq2SeqLM
    torch.manual_seed(seed)
    model = auto.from_config(config).eval()
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(0.1 * torch.randn_like(parameter))
    model.generation_config.update(**own, **generation)
    model.save_pretrained(folder)
    _tokenizer(is_causal, chats, vocabulary).save_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    return SimpleNamespace(folder=folder, model=model, tokenizer=tokenizer, is_causal=is_causal)


@pytest.fixture(scope="session")
def family(tmp_path_factory):
    return cache(lambda name, **more: save_family(tmp_path_factory.mktemp(name), name, **more))


def inputs_of(saved, prompt, documents):
    """What a user of transformers would pass to the model."""
    texts = [prompt.replace("{document}", document) for document in documents]
    if not saved.tokenizer.chat_template:
        return saved.tokenizer(texts, return_tensors="pt", padding=True)
    chats = [[{"role": "user", "content": text}] for text in texts]
    options = {"add_generation_prompt": True, "return_tensors": "pt", "padding": True}
    return saved.tokenizer.apply_chat_template(chats, **options)


@torch.no_grad()
def uncached_logprobs(saved, prompt, document, tokens):
    """[len(tokens), vocabulary]: log p before each of a summary's tokens, from one whole pass."""
    source, generation = (
        inputs_of(saved, prompt, [document]).input_ids,
        saved.model.generation_config,
    )
    if saved.is_causal:
        logits = saved.model(torch.cat([source, torch.tensor([tokens[:-1]]).long()], dim=1)).logits
    else:
        forced = [generation.forced_bos_token_id] if generation.forced_bos_token_id else []
        start = generation.decoder_start_token_id
        prefix = torch.tensor([[BOS if start is None else start, *forced, *tokens[:-1]]])
        logits = saved.model(source, decoder_input_ids=prefix).logits
    if saved.model.config.model_type == "prophetnet":
        # Its logits for a token change with the length of the pass, so follow `generate`'s steps.
        steps = saved.model.generate(
            source,
            prefix_allowed_tokens_fn=lambda _, written: [tokens[len(written) - 1]],
            max_new_tokens=len(tokens),
            output_logits=True,
            return_dict_in_generate=True,
        )
        logits = torch.stack(steps.logits, dim=1)
    return logits[0, -len(tokens) :].log_softmax(dim=1)


def text_only(saved):
    """A processor that keeps transformers to text as the command does, but for a first <s>."""
    generation = saved.model.generation_config
    ends = generation.eos_token_id
    ends = ends if isinstance(ends, list) else [ends]
    rows = range(len(saved.tokenizer), saved.model.config.vocab_size)
    mute = [token for token in (*saved.tokenizer.added_tokens_decoder, *rows) if token not in ends]

    def suppress(input_ids, scores):
        openers = (BOS, generation.forced_bos_token_id) if input_ids.size(1) == 1 else ()
        return scores.index_fill(1, torch.tensor([t for t in mute if t not in openers]), -torch.inf)

    return suppress
