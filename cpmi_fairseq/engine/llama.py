"""The fast stepper for causal models of Llama's shape: Llama, SmolLM, Mistral and Qwen."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from cpmi_fairseq.engine.cpu_attention import attend_causally
from cpmi_fairseq.engine.layers import Attend, rms_norm
from cpmi_fairseq.engine.linear import DTYPES, Linear, attention_dtype, make_rotated_linear
from cpmi_fairseq.engine.prefix_cache import BRANCH_SLOTS, PrefixCache
from cpmi_fairseq.engine.remembering import RemembersSources
from cpmi_fairseq.engine.tuned import chunks, output_projection

_FAMILIES = ("llama", "mistral", "qwen2", "qwen3")
# Other kinds of rotation change with the length of the whole batch.
_FIXED_ROTATIONS = ("default", "linear", "llama3", "yarn")


def is_standard_llama(model: Any) -> bool:
    config = model.config
    return (
        config.model_type in _FAMILIES
        and config.hidden_act == "silu"
        and not getattr(config, "sliding_window", None)
        and model.model.rotary_emb.rope_type in _FIXED_ROTATIONS
    )


class LlamaStepper(RemembersSources):
    """Packs the weights of a transformers model, which is unusable afterwards.

    A source is the prompt. Its last token takes the place of the search's start token.
    """

    def __init__(self, model: Any, precision: str) -> None:
        config, body = model.config, model.model
        self._embeddings = body.embed_tokens.weight.detach()
        self.device = self._embeddings.device
        self.max_source_tokens = self.max_target_tokens = int(config.max_position_embeddings)
        self._heads, self._key_heads = config.num_attention_heads, config.num_key_value_heads
        self._head_width = body.layers[0].self_attn.head_dim
        self._cache_like = self._embeddings.new_empty(0, dtype=attention_dtype(precision))
        self._rotary = body.rotary_emb
        self._last_norm = rms_norm(body.norm)
        self.project = output_projection(
            model.lm_head.weight.detach(), precision, make_rotated_linear
        )
        self._layers = []
        for layer in body.layers:
            self._layers.append(_Layer(layer, self._heads, self._key_heads, precision))
            layer.to("meta")

    def start(self, sources: Sequence[Tensor], beam: int) -> "_LlamaDecoding":
        width = self._key_heads * self._head_width
        cache = PrefixCache(
            len(sources), beam, len(self._layers), self._key_heads, width, self._cache_like
        )
        cache.preload(self.encoded_once([source[:-1] for source in sources], self._read_prompts))
        return _LlamaDecoding(self, cache, sources, beam)

    def teacher_force(self, source: Tensor, prefix: Tensor) -> Tensor:
        hidden, _ = self.start([source], beam=1).advance(prefix[None], None)
        return self.project(hidden)

    def bytes_needed(self, source_tokens: int, beam: int, max_len: int) -> int:
        slots = source_tokens + max_len + BRANCH_SLOTS * beam
        numbers = slots * 2 * self._key_heads * self._head_width * len(self._layers)
        return numbers * self._cache_like.element_size()

    def hidden_states(self, tokens: Tensor, positions: Tensor, attend: Attend) -> Tensor:
        """[tokens, width]; which token sees which is up to `attend`."""
        x = self._embeddings[tokens].float()
        cos, sin = (part[0, :, None] for part in self._rotary(x, positions[None]))
        # With the sign of the first half folded in, a rotation is a roll and two products.
        sin[:, :, : self._head_width // 2].neg_()
        for number, layer in enumerate(self._layers):
            layer.add_to(x, number, attend, cos, sin)
        return self._last_norm(x)

    def _read_prompts(self, prompts: list[Tensor]) -> Iterator[Tensor]:
        """For each: [layer, keys and values, head, token, head width]."""
        for chunk in chunks(prompts, self.device):
            yield from self._read_together(chunk)

    def _read_together(self, prompts: list[Tensor]) -> list[Tensor]:
        lengths = [len(prompt) for prompt in prompts]
        shape = len(self._layers), 2, self._key_heads
        kept = [self._cache_like.new_empty(*shape, n, self._head_width) for n in lengths]

        def attend(layer: int, projected: Tensor) -> Tensor:
            by_head = projected.to(self._cache_like.dtype).view(
                len(projected), -1, self._head_width
            )
            attended = []
            for part, cache in zip(by_head.split(lengths), kept, strict=True):
                if not len(part):
                    continue
                queries, rest = part.transpose(0, 1).tensor_split([self._heads])
                cache[layer] = rest.unflatten(0, (2, -1))
                attended.append(attend_causally(queries, *cache[layer]).transpose(0, 1))
            return torch.cat(attended).flatten(1)

        if sum(lengths):
            positions = torch.cat([torch.arange(n, device=self.device) for n in lengths])
            self.hidden_states(torch.cat(prompts), positions, attend)
        return kept


class _Layer:
    def __init__(self, layer: Any, heads: int, key_heads: int, precision: str) -> None:
        def linear(*modules: Any, activation: str | None = None) -> Linear:
            weight = torch.cat([module.weight for module in modules])
            biases = [module.bias for module in modules if module.bias is not None]
            return make_rotated_linear(
                weight, torch.cat(biases) if biases else None, precision, activation
            )

        attention, feed = layer.self_attn, layer.mlp
        self._dtype = DTYPES[precision]
        self._heads, self._rotated_heads = heads, heads + key_heads
        self._self_norm = rms_norm(layer.input_layernorm)
        self._self_in = linear(attention.q_proj, attention.k_proj, attention.v_proj)
        self._self_out = linear(attention.o_proj)
        self._head_norms = None
        if hasattr(attention, "q_norm"):
            self._head_norms = rms_norm(attention.q_norm), rms_norm(attention.k_norm)
        self._feed_norm = rms_norm(layer.post_attention_layernorm)
        self._gate = linear(feed.gate_proj, activation="silu")
        self._feed_in, self._feed_out = linear(feed.up_proj), linear(feed.down_proj)

    def add_to(self, x: Tensor, number: int, attend: Attend, cos: Tensor, sin: Tensor) -> None:
        """Add this layer's output to the float32 residual stream."""
        dtype, head_width = self._dtype, cos.size(2)
        projected = self._self_in(self._self_norm(x).to(dtype))
        rotated = projected.view(len(x), -1, head_width)[:, : self._rotated_heads]
        if self._head_norms:
            parts = rotated.tensor_split([self._heads], dim=1)
            for part, norm in zip(parts, self._head_norms, strict=True):
                part.copy_(norm(part.float()))
        rotated.copy_((rotated * cos).addcmul_(rotated.roll(head_width // 2, dims=2), sin))
        x += self._self_out(attend(number, projected).to(dtype))
        normed = self._feed_norm(x).to(dtype)
        x += self._feed_out(self._gate(normed).mul_(self._feed_in(normed)))


class _LlamaDecoding:
    def __init__(
        self, stepper: LlamaStepper, cache: PrefixCache, sources: Sequence[Tensor], beam: int
    ) -> None:
        self._stepper = stepper
        self._cache = cache
        self._beam = beam
        self._last_tokens = torch.stack([source[-1] for source in sources])
        self._last_positions = self._last_tokens.new_tensor([len(s) - 1 for s in sources])

    def advance(self, tokens: Tensor, rows: Tensor | None) -> tuple[Tensor, Tensor]:
        """Hidden states of the prefixes not yet computed, and which of them ends each row."""
        nodes, last_node = self._cache.extend(tokens, rows)
        fed = torch.where(nodes.position == 0, self._last_tokens[nodes.document], nodes.token)
        positions = nodes.position + self._last_positions[nodes.document]
        return self._stepper.hidden_states(fed, positions, self._cache.attend), last_node

    def step(self, tokens: Tensor, rows: Tensor | None = None) -> Tensor:
        hidden, last_node = self.advance(tokens, rows)
        return self._stepper.project(hidden[last_node])

    def reorder(self, order: Tensor) -> None:
        self._cache.reorder(order)
        kept = order[:: self._beam] // self._beam
        self._last_tokens, self._last_positions = (
            self._last_tokens[kept],
            self._last_positions[kept],
        )
