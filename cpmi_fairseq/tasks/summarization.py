"""A training task for summarizers that start from pre-trained weights."""

from dataclasses import dataclass, field
from typing import Any

from fairseq.tasks import register_task
from fairseq.tasks.translation import TranslationConfig, TranslationTask, load_langpair_dataset


@dataclass
class SummarizationConfig(TranslationConfig):
    prepend_bos: bool = field(
        default=False,
        metadata={"help": "put <s> before sources and targets, as in BART's pre-training"},
    )
    max_source_tokens: int = field(
        default=1024,
        metadata={
            "help": "cut sources at this many tokens, markers included; unlike "
            "--max-source-positions, this leaves the table of learned positions its size"
        },
    )
    freeze_encoder_layers: int = field(
        default=0,
        metadata={
            "help": "leave this many lower encoder layers, and the embeddings under them, as they "
            "are, which spares their share of the backward pass"
        },
    )


@register_task("summarization", dataclass=SummarizationConfig)
class SummarizationTask(TranslationTask):
    def load_dataset(self, split: str, epoch: int = 1, combine: bool = False, **_: Any) -> None:
        cfg = self.cfg
        source_limit = min(cfg.max_source_tokens, cfg.max_source_positions)
        self.datasets[split] = load_langpair_dataset(
            cfg.data,
            split,
            cfg.source_lang,
            self.src_dict,
            cfg.target_lang,
            self.tgt_dict,
            combine=combine,
            dataset_impl=cfg.dataset_impl,
            upsample_primary=cfg.upsample_primary,
            left_pad_source=cfg.left_pad_source,
            left_pad_target=cfg.left_pad_target,
            # fairseq cuts first and prepends afterwards.
            max_source_positions=source_limit - int(cfg.prepend_bos),
            max_target_positions=cfg.max_target_positions,
            truncate_source=True,
            prepend_bos=cfg.prepend_bos,
        )

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        model = super().build_model(cfg, from_checkpoint)
        frozen = self.cfg.freeze_encoder_layers
        if frozen:
            for name, part in model.encoder.named_children():
                if name not in ("layers", "layer_norm"):
                    part.requires_grad_(False)
            model.encoder.layers[:frozen].requires_grad_(False)
            for module in (model.encoder.layers[0], model.decoder.output_projection):
                module.register_forward_pre_hook(_contiguous_input)
        return model


def _contiguous_input(_: Any, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    """Given a transposed input, torch would copy a frozen weight once for each of its rows."""
    return (inputs[0].contiguous(), *inputs[1:])
