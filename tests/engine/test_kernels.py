"""The compiled kernels against torch, on sizes that fill no tile or panel evenly."""

import os
import random
import sys
from unittest import mock

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import hadamard
from torch.nn import functional

from cpmi_fairseq.engine import kernels
from cpmi_fairseq.engine.attention import Shape, TorchAttention
from cpmi_fairseq.engine.kernels import fastest_attention, fastest_linear, has_compiled_kernels
from cpmi_fairseq.engine.linear import make_linear
from tests.conftest import ROOT
from tests.default_dtype import float64_by_default
from tests.fairseq_tools import run_installed

pytestmark = pytest.mark.skipif(not has_compiled_kernels(), reason="the kernels need AVX2")

CPU = torch.device("cpu")
ACTIVATIONS = {
    None: lambda x: x,
    "relu": functional.relu,
    "gelu": functional.gelu,
    "gelu_accurate": lambda x: functional.gelu(x, approximate="tanh"),
    "silu": functional.silu,
}
SIZES = st.tuples(st.integers(0, 200), st.integers(1, 150), st.integers(1, 600))
EITHER_INT8 = pytest.mark.parametrize("has_amx", [False, True], ids=["compiled", "onednn"])
STORED = st.sampled_from([torch.float32, torch.float16, torch.bfloat16])


@pytest.fixture(autouse=True)
def several_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


def linear_on(has_amx, *arguments):
    """With AMX, int8 runs on oneDNN. Both choices are tested on every processor."""
    with mock.patch.object(kernels, "has_matrix_unit", return_value=has_amx):
        return fastest_linear(*arguments)


def random_layer(rows, inputs, outputs):
    torch.manual_seed(rows + inputs + outputs)
    return (
        torch.randn(rows, inputs),
        torch.randn(outputs, inputs) / inputs**0.5,
        torch.randn(outputs),
    )


@settings(max_examples=40)
@given(SIZES, st.sampled_from(list(ACTIVATIONS)), STORED, st.sampled_from([1, 30]))
def test_fp32_products_are_those_of_float64(sizes, activation, stored, scale):
    x, weight, bias = random_layer(*sizes)
    x, weight = scale * x, weight.to(stored)
    expected = ACTIVATIONS[activation](x.double() @ weight.double().T + bias)
    got = fastest_linear(weight, bias, "fp32", activation)(x)
    torch.testing.assert_close(got.double(), expected, atol=5e-6 * scale, rtol=1e-6)


def test_one_weight_that_needs_32_bits_keeps_them():
    weight = torch.ones(300, 20)
    weight[-1, -1] += 2**-20
    assert torch.equal(fastest_linear(weight, None, "fp32")(torch.eye(20)), weight.T)


@EITHER_INT8
@settings(max_examples=30)
@given(SIZES, st.sampled_from(list(ACTIVATIONS)), st.booleans())
def test_int8_products_are_close_even_with_a_listed_outlier(
    has_amx, sizes, activation, has_outlier
):
    x, weight, bias = random_layer(*sizes)
    x[:, -1] *= 1000 if has_outlier else 1
    outliers = torch.tensor([sizes[1] - 1]) if has_outlier else None
    expected = ACTIVATIONS[activation](x @ weight.T + bias)
    got = linear_on(has_amx, weight, bias, "int8", activation, outliers)(x)
    torch.testing.assert_close(got, expected, atol=0.15, rtol=1e-5)


@EITHER_INT8
def test_int8_sums_of_the_largest_bytes_do_not_overflow(has_amx):
    # The Hadamard matrix turns each of these into a block of equal values.
    x = torch.zeros(8, 4096).index_fill_(1, torch.arange(0, 4096, 64), 1)
    assert linear_on(has_amx, x, None, "int8")(x).flatten().tolist() == pytest.approx([64] * 64)


@settings(max_examples=40)
@given(st.integers(0, 999), st.sampled_from([1, 2, 3, 15]), st.sampled_from([0.0, 0.5, 1.0, 4.0]))
def test_int8_sums_do_not_overflow_where_an_input_lies_along_its_weights(seed, bytes_used, power):
    torch.manual_seed(seed)
    is_used = torch.tensor([bytes_used >> place & 1 for place in range(4)]).repeat(16)
    turned = torch.randn(20, 3, 64)
    turned = turned.sign() * turned.abs() ** power * is_used
    x = (turned @ torch.tensor(hadamard(64), dtype=torch.float32)).flatten(1)
    x = functional.normalize(torch.cat([x, -x]))
    torch.testing.assert_close(linear_on(False, x, None, "int8")(x), x @ x.T, atol=0.03, rtol=0)


@EITHER_INT8
def test_int8_stays_close_where_an_unlisted_channel_is_huge(has_amx):
    x, weight, bias = random_layer(100, 512, 64)
    x[:, 0], weight[:, 0] = 300 + 30 * x[:, 0], weight[:, 0] / 30
    linears = linear_on(has_amx, weight, bias, "int8"), make_linear(weight, bias, "int8")
    turned, plain = ((linear(x) - x @ weight.T - bias).norm() for linear in linears)
    assert turned < plain / 1.5


@pytest.mark.parametrize("stored", [torch.float16, torch.bfloat16, torch.float64])
def test_int8_weights_round_alike_from_any_type(stored):
    x, weight, bias = random_layer(9, 100, 70)
    both = weight.to(stored), weight.to(stored).float()
    assert torch.equal(*(linear_on(False, each, bias, "int8")(x) for each in both))


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_a_row_does_not_depend_on_its_batch(precision):
    x, weight, bias = random_layer(190, 70, 130)
    compiled = linear_on(False, weight, bias, precision, "gelu")
    for linear in (compiled, fastest_linear(weight, bias, precision, "gelu")):  # Differ on AMX.
        assert torch.equal(linear(x), torch.cat([linear(row[None]) for row in x]))
    with pytest.raises(ValueError, match="70"):
        compiled(x[:, :69])


@st.composite
def shapes(draw):
    key_heads, sharing = draw(st.integers(1, 3)), draw(st.integers(1, 3))
    return Shape(2, key_heads * sharing, key_heads, draw(st.sampled_from([6, 64, 80])))


def twins():
    return fastest_attention("fp32", CPU, False), TorchAttention(torch.float32, CPU, False)


def assert_same(results):
    torch.testing.assert_close(*results, atol=2e-5, rtol=0)


LENGTHS = st.lists(st.integers(1, 150), min_size=1, max_size=3)


@settings(max_examples=20)
@given(st.integers(1, 3), st.sampled_from([6, 64, 80]), LENGTHS, st.booleans())
def test_attention_within_sequences(heads, width, lengths, is_biased):
    torch.manual_seed(sum(lengths))
    table = torch.randn(heads, 41)
    bias = (lambda offsets: table[:, offsets.clamp(-20, 20) + 20]) if is_biased else None
    shape, projected = (
        Shape(1, heads, heads, width, bias),
        torch.randn(sum(lengths), 3 * heads * width),
    )
    assert_same(each.within(shape, lengths)(0, projected) for each in twins())


@settings(max_examples=20)
@given(shapes(), LENGTHS, st.builds(random.Random, st.integers(0, 1000)))
def test_attention_over_prompts_and_then_their_trees(shape, lengths, pick):
    torch.manual_seed(sum(lengths))
    lengths, beam = [*lengths, 0], 3
    width = (shape.heads + 2 * shape.key_heads) * shape.head_width
    readers = [each.over_prompts(shape, lengths) for each in twins()]
    caches = [each.prefix_cache(shape, len(lengths), beam) for each in twins()]
    for layer in range(shape.layers):
        projected = torch.randn(sum(lengths), width)
        assert_same(attend(layer, projected) for attend, _ in readers)
    for cache, (_, prompts) in zip(caches, readers, strict=True):
        cache.preload(prompts)
    tokens = torch.zeros(len(lengths) * beam, 1, dtype=torch.long)
    for _ in range(8):
        rows = torch.tensor(sorted(pick.sample(range(len(tokens)), 2)))
        nodes, *_ = [cache.extend(tokens, rows)[0] for cache in caches]
        for layer in range(shape.layers):
            projected = torch.randn(len(nodes.token), width)
            assert_same(cache.attend(layer, projected) for cache in caches)
        kept = [d for d in range(len(tokens) // beam) if pick.random() < 0.9] or [0]
        order = torch.tensor([d * beam + pick.randrange(beam) for d in kept for _ in range(beam)])
        for cache in caches:
            cache.reorder(order)
        tokens = torch.cat([tokens[order], torch.randint(2, (len(order), pick.randint(1, 9)))], 1)


@pytest.mark.parametrize(
    ("name", "features"),
    [("haswell", ""), ("skylake-avx512", ",+avx512f,+avx512bw,+avx512dq,+avx512vl")],
)
def test_the_same_with_fewer_instructions(name, features):
    if torch.backends.cpu.get_cpu_capability() != "AVX512":
        pytest.skip("this processor has only AVX2, which the other tests cover")
    target = {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": f"+avx2,+fma,+f16c{features}"}
    chosen = "int8" if features else "not fewer_instructions"
    command = sys.executable, "-m", "pytest", "-q", "-x", __file__, "-k", chosen
    done = run_installed(*command, env=os.environ | target, cwd=ROOT)
    assert " passed" in done.stdout and "skipped" not in done.stdout


@EITHER_INT8
def test_a_callers_default_type_changes_nothing(has_amx):
    x, weight, bias = random_layer(3, 20, 30)
    expected = linear_on(has_amx, weight, bias, "int8")(x)
    with float64_by_default():
        assert torch.equal(linear_on(has_amx, weight, bias, "int8")(x), expected)


def test_a_kernel_compiles_where_nothing_can_be_cached(monkeypatch):
    from numba.core.caching import CacheImpl

    from cpmi_fairseq.engine.compiled import norms

    # Numba then finds no folder, as in a read-only container.
    monkeypatch.setattr(CacheImpl, "_locator_classes", [])
    monkeypatch.setattr(norms, "_normalizer", norms._normalizer.__wrapped__)
    x, weight = torch.randn(20, 3, 50), torch.randn(50)
    assert_same([norms.RmsNorm(weight, 0.1)(x), functional.rms_norm(x, [50], weight, 0.1)])
