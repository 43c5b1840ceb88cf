"""`--task cpmi`: fairseq's translation task with the CPMI generator and scorer."""

import atexit
import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import torch
from fairseq import utils
from fairseq.data import Dictionary, data_utils
from fairseq.tasks import register_task
from fairseq.tasks.translation import TranslationTask
from omegaconf import OmegaConf
from torch import Tensor

from cpmi_fairseq.checkpoints.card import DICTIONARY_FILE
from cpmi_fairseq.checkpoints.checkpoint import SkipRandomInit
from cpmi_fairseq.checkpoints.locate import tokenizer_in
from cpmi_fairseq.core.errors import CpmiError, one_line_warnings
from cpmi_fairseq.decoding.samples import unpadded
from cpmi_fairseq.tasks.cpmi_flags import CpmiConfig, note_typed_search_options
from cpmi_fairseq.tasks.cpmi_run import CpmiRun


@contextmanager
def _one_line_errors() -> Iterator[None]:
    """fairseq's commands would show a traceback, and offer no other place to catch it."""
    try:
        yield
    except CpmiError as error:
        print(f"cpmi: error: {error}", file=sys.stderr)
        raise SystemExit(2) from None


@register_task("cpmi", dataclass=CpmiConfig)
class CpmiTask(TranslationTask):
    """Without --path, as under fairseq-train, this is the translation task."""

    def __init__(self, cfg: CpmiConfig, src_dict: Dictionary, tgt_dict: Dictionary) -> None:
        super().__init__(cfg, src_dict, tgt_dict)
        self._run: CpmiRun | None = None
        self._source_sizes: Any = None
        # fairseq-interactive gives samples no id, so its lines are recognised by their tokens.
        self._typed: dict[tuple[int, ...], deque[tuple[int, int]]] = defaultdict(deque)
        self._lines_typed = 0
        root = cfg._get_root() if OmegaConf.is_config(cfg) else None
        if root is not None and OmegaConf.select(root, "common_eval.path"):
            with _one_line_errors(), one_line_warnings():
                self._run = CpmiRun(cfg, root, src_dict, tgt_dict)
            atexit.register(self._run.report_truncation)

    @classmethod
    def add_args(cls, parser: Any) -> None:
        super().add_args(parser)
        note_typed_search_options(parser)

    @classmethod
    def setup_task(cls, cfg: CpmiConfig, **kwargs: Any) -> Any:
        folder = utils.split_paths(cfg.data)[0]
        if cfg.source_lang is None and None in data_utils.infer_language_pair(folder):
            cfg.source_lang, cfg.target_lang = "source", "target"
        return super().setup_task(cfg, **kwargs)

    @classmethod
    def load_dictionary(cls, filename: str) -> Dictionary:
        """A model folder, with its one dictionary, also serves as DATA."""
        shared = Path(filename).with_name(DICTIONARY_FILE)
        use_shared = shared.exists() and not Path(filename).exists()
        return super().load_dictionary(str(shared) if use_shared else filename)

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        with SkipRandomInit() if from_checkpoint and self._run else nullcontext():
            return super().build_model(cfg, from_checkpoint)

    def build_bpe(self, args: Any) -> Any:
        """`--bpe gpt2` takes the model folder's files instead of downloading them."""
        if self._run and args and args._name == "gpt2" and "://" in args.gpt2_vocab_bpe:
            folder = self._run.checkpoint.folder
            if tokenizer_in(self._run.checkpoint) == "gpt2":
                args.gpt2_encoder_json = str(folder / "encoder.json")
                args.gpt2_vocab_bpe = str(folder / "vocab.bpe")
        return super().build_bpe(args)

    def load_dataset(self, split: str, *args: Any, **kwargs: Any) -> None:
        if self._run:
            # Whole first, to learn which sources get cut.
            self.cfg.truncate_source = False
            super().load_dataset(split, *args, **kwargs)
            self._source_sizes = self.datasets[split].src_sizes
            self.cfg.truncate_source = True
        super().load_dataset(split, *args, **kwargs)

    def filter_indices_by_size(
        self, indices: Any, dataset: Any, max_positions: Any = None, *args: Any, **kwargs: Any
    ) -> Any:
        if self._run and max_positions:
            max_positions = (sys.maxsize, max_positions[1])  # The generator cuts long sources.
        return super().filter_indices_by_size(indices, dataset, max_positions, *args, **kwargs)

    def get_interactive_tokens_and_lengths(
        self, lines: list[str], encode_fn: Callable[[str], str]
    ) -> tuple[list[Tensor], list[int]]:
        whole, _ = super().get_interactive_tokens_and_lengths(lines, encode_fn)
        keep = self.cfg.max_source_positions - 1
        sources = [torch.cat([tokens[:-1][:keep], tokens[-1:]]) for tokens in whole]
        for source, tokens in zip(sources, whole, strict=True):
            key = tuple(source[source != self.src_dict.pad()].tolist())
            self._typed[key].append((self._lines_typed, len(tokens)))
            self._lines_typed += 1
        return sources, [len(source) for source in sources]

    def build_generator(self, models: list[Any], args: Any, *rest: Any, **kwargs: Any) -> Any:
        if self._run is None:
            return super().build_generator(models, args, *rest, **kwargs)
        settings = self._run.settings
        with _one_line_errors():
            decoders = self._run.assemble(models)
            if getattr(args, "score_reference", False):
                return decoders.scorer(settings, getattr(args, "temperature", 1.0))
            # As in `cpmi`: with this BPE, <unk> and a stray <s> only waste a place in the beam.
            text_only = self._run.checkpoint.card.tokenizer == "gpt2"
            own = {"text_only": text_only, "flexible_min_len": self._run.flexible_min_len}
            generator = partial(decoders.generator, settings, **own)
            # The stock method turns fairseq's flags into a search strategy and options.
            return super().build_generator(
                models,
                args,
                seq_gen_cls=lambda _, __, **options: generator(**options),
                prefix_allowed_tokens_fn=kwargs.get("prefix_allowed_tokens_fn"),
            )

    def inference_step(
        self, generator: Any, models: Any, sample: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        with _one_line_errors():
            finished = super().inference_step(generator, models, sample, *args, **kwargs)
            if self._run:
                sources = unpadded(sample["net_input"]["src_tokens"], self.src_dict.pad())
                found = zip(self._origins(sample, sources), sources, finished, strict=True)
                for (sample_id, size), source, (best, *_) in found:
                    best["truncated"] |= size > self.cfg.max_source_positions
                    self._run.note(sample_id, source, best)
        return finished

    def _origins(self, sample: dict[str, Any], sources: list[Tensor]) -> Iterator[tuple[int, int]]:
        """Each source's id and its length before cutting."""
        if "id" in sample:
            yield from ((i, int(self._source_sizes[i])) for i in sample["id"].tolist())
            return
        for source in sources:
            key = tuple(source.tolist())
            yield self._typed[key].popleft()
            if not self._typed[key]:
                del self._typed[key]
