"""Models that run on transformers' own layers, against those layers called as `generate` does."""

import copy

import pytest
import torch
import transformers
from torch import nn

from cpmi_fairseq import CpmiError, CpmiLogitsProcessor, Summarizer
from cpmi_fairseq.engine import cpu_attention, transformers_plain
from cpmi_fairseq.engine.transformers_choice import make_transformers_stepper
from cpmi_fairseq.engine.transformers_plain import plain_stepper
from tests.families.conftest import FAMILIES, inputs_of, save_family, text_only
from tests.tiny_models import sentences

ONE_HEAD = {"num_attention_heads": 1, "num_key_value_heads": 1, "head_dim": 32}
SHORT, LONG = "the river", " ".join(sentences(8))


@pytest.fixture(autouse=True)
def without_gradients():
    with torch.no_grad():
        yield


def assert_as_generate(saved, model, summarizer, record):
    output = model.generate(
        **inputs_of(saved, summarizer.settings.prompt, [record.document]),
        logits_processor=[text_only(saved)],
        min_new_tokens=len(record.tokens) - 1,
        max_new_tokens=len(record.tokens) - 1,
        output_logits=True,
        return_dict_in_generate=True,
    )
    tokens = output.sequences[0, -len(output.logits) :]
    assert saved.tokenizer.convert_tokens_to_ids(record.tokens[:-1]) == tokens.tolist()
    expected = torch.cat(output.logits).log_softmax(dim=1)[range(len(tokens)), tokens].tolist()
    assert record.logprob[:-1] == pytest.approx(expected, abs=1e-3)
    scorer = summarizer._decoders.scorer(summarizer.settings)
    source = scorer.models.source_format.wrap(record.document)
    scored = scorer.hypothesis(source, [*tokens.tolist(), scorer.eos])["trace"]["logprob"]
    assert scored[:-1].tolist() == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("name", ["bigbird", "phi3"])
def test_a_result_does_not_depend_on_the_documents_beside_it(family, name):
    saved = family(name)
    summarizer = Summarizer.load(saved.folder, lambda_=0, beam=1, min_len=40, max_len=40)
    for record in summarizer.summarize([SHORT, LONG]):
        assert_as_generate(saved, copy.deepcopy(saved.model), summarizer, record)


def test_the_processors_prior_leaves_bigbirds_attention_sparse(family):
    saved = family("bigbird")
    model = copy.deepcopy(saved.model)
    rule = CpmiLogitsProcessor(model, saved.tokenizer, LONG, tau=0, max_len=2)
    model.generate(**rule.inputs, logits_processor=[rule])
    assert model.get_encoder().attention_type == "block_sparse"


@pytest.mark.parametrize(
    ("name", "config"),
    [("switch", {"expert_capacity": 2}), ("prophetnet", {"max_position_embeddings": 24})],
)
def test_at_the_limits_of_experts_and_positions(tmp_path, name, config):
    saved = save_family(tmp_path, name, config=config)
    summarizer = Summarizer.load(tmp_path, lambda_=0, beam=1, min_len=20, max_len=99)
    assert_as_generate(saved, saved.model, summarizer, summarizer.summarize([SHORT], max_len=20)[0])
    assert summarizer.summarize([LONG])[0].truncated == (name == "prophetnet")


def test_bf16_is_as_exact_as_transformers_own_far_into_a_prompt(tmp_path):
    saved = save_family(tmp_path, "qwen3", config={**ONE_HEAD, "max_position_embeddings": 2100})
    torch.manual_seed(0)
    tokens = torch.randint(10, 360, (2000,))
    theirs = transformers.AutoModelForCausalLM.from_pretrained(tmp_path, dtype=torch.bfloat16)
    exact, rounded = (m(tokens[None]).logits[0, -200:].float() for m in (saved.model, theirs))
    stepper = make_transformers_stepper(saved.model, "bf16", tuned=False)
    ours = stepper.teacher_force(tokens[:-199], tokens[-200:])
    errors = [(x.log_softmax(1) - exact.log_softmax(1)).abs().mean() for x in (ours, rounded)]
    assert errors[0] < 1.2 * errors[1]


class Adapted(nn.Module):
    """As PEFT's layer does, it shows the weights of the layer that it wraps."""

    def __init__(self, base):
        super().__init__()
        self.base, self.change = base, nn.Linear(base.in_features, base.out_features)

    weight = property(lambda self: self.base.weight)
    bias = property(lambda self: self.base.bias)

    def forward(self, x):
        return self.base(x) + self.change(x)


class Scaled(nn.Linear):
    """As an FP8 layer does, it keeps small weights and their scale."""

    def __init__(self, base):
        super().__init__(base.in_features, base.out_features, bias=False)
        self.weight = nn.Parameter((8 * base.weight).to(torch.float8_e4m3fn), requires_grad=False)

    def forward(self, x):
        return x @ self.weight.float().T / 8


@pytest.mark.parametrize("layer", [Adapted, Scaled])
@pytest.mark.parametrize(("name", "part"), [("llama", "v_proj"), ("t5", "v")])
def test_layers_of_other_kinds_are_run_and_not_repacked(family, name, part, layer):
    model = copy.deepcopy(family(name).model)
    for module in [each for each in model.modules() if hasattr(each, part)]:
        setattr(module, part, layer(getattr(module, part)))
    source, prefix = torch.arange(10, 30), torch.tensor([0, 12, 13])
    if name == "t5":
        expected = model(source[None], decoder_input_ids=prefix[None]).logits[0]
    else:
        expected = model(torch.cat([source, prefix[1:]])[None]).logits[0, -3:]
    with pytest.raises(CpmiError, match="int8 is not available for an adapted or quantized"):
        make_transformers_stepper(model, "int8")
    found = make_transformers_stepper(model, "fp32").teacher_force(source, prefix)
    assert torch.allclose(found, expected, atol=1e-4)


_MAMBA = {"mamba_n_heads": 8, "mamba_d_head": 8, "mamba_d_state": 4, "mamba_chunk_size": 8}
_DELTA = {"linear_key_head_dim": 8, "linear_value_head_dim": 8, "linear_num_key_heads": 2}
_DELTA |= {"linear_num_value_heads": 4, "layer_types": ["linear_attention", "full_attention"]}
_EXPERTS = {"num_experts": 2, "num_experts_per_tok": 1, "moe_intermediate_size": 8}
MIXERS = {
    "gemma2": {"sliding_window": 16},
    "lfm2": {"layer_types": ["conv", "full_attention"]},
    "qwen3_5_text": _DELTA,
    "qwen3_next": _DELTA | _EXPERTS,
    "granitemoehybrid": {**_MAMBA, "layer_types": ["mamba", "attention"], "num_local_experts": 2},
    "falcon_h1": {**_MAMBA, "mamba_d_ssm": 64},
    "jamba": {"attn_layer_period": 2, "attn_layer_offset": 1, "use_mamba_kernels": False},
}


@pytest.mark.parametrize("kind", MIXERS)
def test_a_prompt_is_read_once_and_in_parts(kind, monkeypatch):
    monkeypatch.setattr(transformers_plain, "_PROMPT_PART", 8)
    shape = {**FAMILIES["llama"][1], **MIXERS[kind]}
    config = transformers.AutoConfig.for_model(kind, vocab_size=50, pad_token_id=0, **shape)
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    sources, written = [torch.randint(50, (n,)) for n in (30, 11)], torch.randint(50, (2, 6))
    wholes = (torch.cat([source, row[1:]]) for source, row in zip(sources, written, strict=True))
    expected = torch.stack([model(whole[None]).logits[0, -6:] for whole in wholes])
    fed = []
    model.get_input_embeddings().register_forward_hook(lambda _, x, y: fed.append(x[0].shape))
    decoding = plain_stepper(model).start(sources, beam=1)
    for length in (1, 2, 5, 6):  # A prior skips the steps at which no gate opens.
        found = decoding.step(written[:, :length])
        assert torch.allclose(found, expected[:, length - 1], atol=1e-3)
    assert sum(rows * tokens for rows, tokens in fed) <= 2 * (30 + 5)
    assert max(tokens for _, tokens in fed) == (30 if kind == "jamba" else 8)


def test_shared_keys_are_not_left_to_torch(monkeypatch):
    """torch's CUDA kernels of linear memory take fp32 only with as many keys as queries."""
    attend, calls = cpu_attention.scaled_dot_product_attention, []
    queries, keys, values = torch.randn(6, 9, 8), *torch.randn(2, 2, 9, 8)
    expected = attend(queries, keys, values, is_causal=True, enable_gqa=True)

    def noting(q, k, v, **options):
        calls.append((q.shape == k.shape == v.shape, options))
        return attend(q, k, v, **options)

    monkeypatch.setattr(cpu_attention, "scaled_dot_product_attention", noting)
    assert torch.allclose(cpu_attention.attend_causally(queries, keys, values), expected, atol=1e-6)
    assert calls == [(True, {"is_causal": True})]
