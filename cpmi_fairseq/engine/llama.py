"""The fast stepper for causal models of Llama's shape: Llama, SmolLM, Mistral, Qwen, Granite."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from cpmi_fairseq.core.memory import release_freed_heap, release_mapped
from cpmi_fairseq.engine.attention import Shape, TorchAttention
from cpmi_fairseq.engine.kernels import fastest_attention, fastest_linear, rms_norm
from cpmi_fairseq.engine.layers import Attend
from cpmi_fairseq.engine.linear import DTYPES, Linear
from cpmi_fairseq.engine.prefix_tree import BRANCH_SLOTS, Nodes
from cpmi_fairseq.engine.remembering import RemembersSources
from cpmi_fairseq.engine.tree_decoding import TreeDecoding
from cpmi_fairseq.engine.tuned import chunks, output_projection, positions_of

_FAMILIES = ("llama", "mistral", "qwen2", "qwen3", "granite")
# Other kinds of rotation change with the length of the whole batch.
_FIXED_ROTATIONS = ("default", "linear", "llama3", "yarn")
# More would take fresh memory from the system for each wide layer, and miss the CPU's cache.
_MOST_FED_ROWS = 360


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

    def __init__(self, model: Any, precision: str, true_logits: bool = False) -> None:
        config, body = model.config, model.model
        self.embeddings = body.embed_tokens.weight.detach()
        self.device = self.embeddings.device
        self.max_source_tokens = self.max_target_tokens = int(config.max_position_embeddings)
        heads = config.num_attention_heads, config.num_key_value_heads
        self.shape = Shape(len(body.layers), *heads, body.layers[0].self_attn.head_dim)
        self.attention = fastest_attention(precision, self.device, pads_sources=False)
        self.pads_sources = isinstance(self.attention, TorchAttention)
        self._embedding_scale = getattr(config, "embedding_multiplier", 1)
        self._logit_scale = 1 / getattr(config, "logits_scaling", 1)
        self._rotary = body.rotary_emb
        self._last_norm = rms_norm(body.norm)
        self.project = output_projection(model.lm_head.weight.detach(), precision, true_logits)
        self._layers = []
        for layer in body.layers:
            self._layers.append(_Layer(layer, *heads, precision))
            release_mapped((each.data_ptr(), each.nbytes) for each in layer.parameters())
            layer.to("meta")
        release_freed_heap()

    def start(self, sources: Sequence[Tensor], beam: int) -> "_LlamaDecoding":
        decoding = _LlamaDecoding(self, sources, beam)
        prompts = [source[:-1] for source in sources]
        decoding.cache.preload(self.encoded_once(prompts, self._read_prompts))
        return decoding

    def teacher_force(self, source: Tensor, prefix: Tensor) -> Tensor:
        return self.start([source], beam=1).last_steps(prefix[None], len(prefix))

    def bytes_needed(self, source_tokens: int, beam: int, max_len: int) -> int:
        slots = source_tokens + max_len + BRANCH_SLOTS * beam
        return slots * self.shape.bytes_a_token(self.attention.dtype)

    def hidden_states(self, tokens: Tensor, positions: Tensor, attend: Attend) -> Tensor:
        """[tokens, width]; which token sees which is up to `attend`."""
        x = self.embeddings[tokens].float().mul_(self._embedding_scale)
        cos, sin = (part[0, :, None] for part in self._rotary(x, positions[None]))
        # With the sign of the first half folded in, a rotation is a roll and two products.
        sin[:, :, : self.shape.head_width // 2].neg_()
        for number, layer in enumerate(self._layers):
            layer.add_to(x, number, attend, cos, sin)
        return self._last_norm(x).mul_(self._logit_scale)

    def _read_prompts(self, prompts: list[Tensor]) -> Iterator[Any]:
        for chunk in chunks(prompts, self.device):
            attend, kept = self.attention.over_prompts(self.shape, list(map(len, chunk)))
            if any(map(len, chunk)):
                self.hidden_states(torch.cat(chunk), positions_of(chunk), attend)
            yield from kept


class _Layer:
    def __init__(self, layer: Any, heads: int, key_heads: int, precision: str) -> None:
        def linear(*modules: Any, activation: str | None = None) -> Linear:
            weight = torch.cat([module.weight for module in modules])
            biases = [module.bias for module in modules if module.bias is not None]
            return fastest_linear(
                weight, torch.cat(biases) if biases else None, precision, activation
            )

        attention, feed = layer.self_attn, layer.mlp
        self._dtype = DTYPES[precision]
        self._heads, self._rotated_heads = heads, heads + key_heads
        self._residual_scale = getattr(layer, "residual_multiplier", 1)
        # Attention divides by the root of a head's width, and Granite asks for another scale.
        self._query_scale = round(attention.scaling * attention.head_dim**0.5, 12)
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
        if self._query_scale != 1:
            rotated[:, : self._heads].mul_(self._query_scale)
        x.add_(self._self_out(attend(number, projected).to(dtype)), alpha=self._residual_scale)
        for rows in x.split(_MOST_FED_ROWS) if x.is_cpu else [x]:
            normed = self._feed_norm(rows).to(dtype)
            fed = self._feed_out(self._gate(normed).mul_(self._feed_in(normed)))
            rows.add_(fed, alpha=self._residual_scale)


class _LlamaDecoding(TreeDecoding):
    def __init__(self, stepper: LlamaStepper, sources: Sequence[Tensor], beam: int) -> None:
        sizes = stepper.shape, len(sources), beam
        super().__init__(stepper.attention, *sizes, stepper.project, len(stepper.embeddings))
        self._stepper = stepper
        self._last_tokens = torch.stack([source[-1] for source in sources])
        self._last_positions = self._last_tokens.new_tensor([len(s) - 1 for s in sources])

    def _hidden_states(self, nodes: Nodes) -> Tensor:
        fed = torch.where(nodes.position == 0, self._last_tokens[nodes.document], nodes.token)
        positions = nodes.position + self._last_positions[nodes.document]
        return self._stepper.hidden_states(fed, positions, self.cache.attend)

    def _keep(self, documents: list[int]) -> None:
        self._last_tokens = self._last_tokens[documents]
        self._last_positions = self._last_positions[documents]
