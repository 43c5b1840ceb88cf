"""One run of fairseq-generate or fairseq-interactive: its models, settings and trace."""

import dataclasses
import sys
from pathlib import Path
from typing import Any

from fairseq import utils
from fairseq.data import Dictionary
from fairseq.dataclass.configs import GenerationConfig

from cpmi_fairseq.checkpoints.card import DICTIONARY_FILE
from cpmi_fairseq.checkpoints.checkpoint import Checkpoint
from cpmi_fairseq.checkpoints.dictionaries import load_dictionary, require_same
from cpmi_fairseq.checkpoints.locate import (
    has_gpt2_symbols,
    locate_lm,
    locate_tokenizer,
    tokenizer_in,
)
from cpmi_fairseq.checkpoints.spelling import Spelling
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.settings import PENALTY, PRIOR, RISK, SELF
from cpmi_fairseq.corpus.tokenizer import Tokenizer, load_tokenizer
from cpmi_fairseq.decoding.assembly import Assembly
from cpmi_fairseq.decoding.models import Models, load_prior
from cpmi_fairseq.decoding.samples import Hypothesis, to_record
from cpmi_fairseq.engine.choose import make_stepper
from cpmi_fairseq.engine.devices import pick_device
from cpmi_fairseq.files.results import json_line
from cpmi_fairseq.tasks.cpmi_flags import (
    SEARCH_OPTIONS,
    CpmiConfig,
    apply_preset_to_search,
    rule_settings,
)

_UNRECORDED_OPTIONS = {"lm_weight", "lm_path", "score_reference", *SEARCH_OPTIONS.values()}


class CpmiRun:
    def __init__(self, cfg: CpmiConfig, root: Any, source: Dictionary, target: Dictionary) -> None:
        """`root` is the command's whole config. Everything that can be refused early is."""
        self._cfg, self._root, self._dictionary = cfg, root, target
        self._source_dictionary = source
        generation = root.generation
        if generation.print_alignment:
            raise CpmiError("--print-alignment is not available with --task cpmi")
        self._summarizers = [Checkpoint(Path(p)) for p in utils.split_paths(root.common_eval.path)]
        for checkpoint in self._summarizers:
            _check_dictionaries(checkpoint, source=source, target=target)
        self.checkpoint = self._summarizers[0]
        # Claimed, or fairseq-generate would load it too, and without checking its dictionary.
        self._lm_name, generation.lm_path = generation.lm_path, None
        self.settings = rule_settings(
            cfg, generation.lm_weight, self._lm_name, self.checkpoint.card
        )
        apply_preset_to_search(cfg, generation)
        self._lm = None
        scores_lm = generation.score_reference and self.settings.prior != SELF
        if self._lm_name is not None and (self.settings.uses_lm or scores_lm):
            self._lm = locate_lm(self._lm_name, self.checkpoint, target)
        self._precision = "fp16" if root.common.fp16 else str(cfg.cpmi_precision)
        self._trace_path = self._start_trace()
        self._tokenizer = self._find_tokenizer()
        self._truncated = 0
        self._assembly: Assembly | None = None

    def assemble(self, networks: list[Any]) -> Assembly:
        """Once only, since packing uses the networks up."""
        self._assembly = self._assembly or self._assemble(networks)
        return self._assembly

    def _assemble(self, networks: list[Any]) -> Assembly:
        cfg, card = self._cfg, self.checkpoint.card
        pick_device(str(next(networks[0].parameters()).device), self._precision)
        tuned = not cfg.cpmi_plain_stepper
        steppers = [
            make_stepper(
                network,
                self._precision,
                tuned=tuned,
                left_pad=cfg.left_pad_source,
                release=checkpoint.release,
            )
            for network, checkpoint in zip(networks, self._summarizers, strict=True)
        ]
        limit = min(cfg.max_source_positions, card.max_source_tokens or sys.maxsize)
        models = Models(
            steppers, self._dictionary, dataclasses.replace(card, max_source_tokens=limit)
        )
        reads = Spelling(self._source_dictionary, self._tokenizer)
        writes = Spelling(self._dictionary, self._tokenizer)
        assembly = Assembly(models, reads, writes, self._precision)
        if self._lm is None:
            return assembly
        # Stock fairseq takes DATA/dict.txt for the language model's dictionary.
        by_convention = Path(utils.split_paths(cfg.data)[0]) / DICTIONARY_FILE
        fallback = by_convention if by_convention.is_file() else None
        if fallback:
            require_same(
                self._dictionary, "the summarizer", load_dictionary(fallback), str(fallback)
            )
        assembly.lm = load_prior(self._lm, models, self._precision, tuned, fallback)
        return assembly

    def note(self, sample_id: int, best: Hypothesis) -> None:
        self._truncated += best["truncated"]
        if self._trace_path is None:
            return
        fields = {"id": str(sample_id), "index": sample_id, "settings": self._description}
        record = to_record(best, self._dictionary, self._tokenizer, **fields)
        with self._trace_path.open("a", encoding="utf-8") as file:
            file.write(json_line(record.to_json()))

    def report_truncation(self) -> None:
        if self._truncated:
            print(f"cpmi: cut {self._truncated} of the sources to fit the model", file=sys.stderr)

    def _find_tokenizer(self) -> Tokenizer | None:
        """Only if something reads words, since finding one may mean a download."""
        if self._trace_path is None and not self.settings.reads_words:
            return None
        if tokenizer_in(self.checkpoint) or (
            self.settings.reads_words and has_gpt2_symbols(self._dictionary)
        ):
            return load_tokenizer(*locate_tokenizer(self.checkpoint, self._dictionary))
        return None

    def _start_trace(self) -> Path | None:
        if self._cfg.cpmi_trace is None:
            return None
        path, shards = Path(self._cfg.cpmi_trace), self._root.distributed_training
        if shards.distributed_world_size > 1:
            path = path.with_stem(f"{path.stem}.{shards.distributed_rank}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("")
        self._description = self._describe()
        return path

    def _describe(self) -> dict[str, Any]:
        generation = self._root.generation
        description = {
            "command": "score" if generation.score_reference else "summarize",
            "model": self._root.common_eval.path,
            "model_fingerprint": "+".join(each.fingerprint for each in self._summarizers),
            **({"lm": self._lm_name, "lm_fingerprint": self._lm.fingerprint} if self._lm else {}),
            "precision": self._precision,
            **self.settings.to_json(PRIOR, PENALTY, RISK),
        }
        if not generation.score_reference:
            description.update({ours: generation[name] for ours, name in SEARCH_OPTIONS.items()})
        for option in dataclasses.fields(GenerationConfig):
            if option.name not in _UNRECORDED_OPTIONS and generation[option.name] != option.default:
                description[option.name] = str(generation[option.name])
        return description


def _check_dictionaries(checkpoint: Checkpoint, **expected: Dictionary) -> None:
    """Only a dictionary beside the checkpoint is sure to be the model's own."""
    if not checkpoint.path.is_file():
        raise CpmiError(f"{checkpoint.path}: no such checkpoint file")
    for side, dictionary in expected.items():
        own = checkpoint.find_dictionary(side)
        if own is not None and own.parent == checkpoint.folder:
            require_same(dictionary, f"the data's {side} side", load_dictionary(own), str(own))
