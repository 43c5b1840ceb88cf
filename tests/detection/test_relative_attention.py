"""The compiled attention of DeBERTa, against its definition."""

import pytest
import torch

from cpmi_fairseq.engine.kernels import has_compiled_kernels

pytestmark = pytest.mark.skipif(not has_compiled_kernels(), reason="no compiled kernels here")


@pytest.mark.parametrize("head_width", [8, 64])
def test_it_equals_the_sum_of_three_scores_at_any_length(head_width):
    from cpmi_fairseq.engine.compiled.relative_attention import RelativeAttention

    torch.manual_seed(0)
    heads, rows = 3, 150
    tables = torch.randn(2, heads, rows, head_width)
    for time in (*range(1, 40), 97, 256, 401):
        queries = torch.randn(time, heads, head_width) / 8
        memory = torch.randn(time, 2, heads, head_width) / 2
        buckets = torch.randint(rows, (2 * time - 1,)).sort().values
        by_pair = buckets[torch.arange(time)[:, None] - torch.arange(time) + time - 1]
        keys, values = memory.unbind(1)
        scores = (
            torch.einsum("ihw,jhw->hij", queries, keys)
            + torch.einsum("ihw,hijw->hij", queries, tables[1][:, by_pair])
            + torch.einsum("jhw,hijw->hij", keys, tables[0][:, by_pair])
        )
        expected = torch.einsum("hij,jhw->ihw", scores.softmax(-1), values).flatten(1)
        found = RelativeAttention(tables)(queries.flatten(1), memory.flatten(2), by_pair)
        torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
