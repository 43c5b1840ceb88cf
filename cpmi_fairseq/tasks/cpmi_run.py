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
from cpmi_fairseq.checkpoints.locate import locate_lm, tokenizer_in
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.data.results import json_line
from cpmi_fairseq.data.tokenizer import load_tokenizer
from cpmi_fairseq.decoding.models import Models, load_prior
from cpmi_fairseq.decoding.samples import Hypothesis, to_record
from cpmi_fairseq.engine.choose import make_stepper, pick_device
from cpmi_fairseq.tasks.cpmi_flags import CpmiConfig, rule_settings

# fairseq's generation options that change results, under the names that records use.
_RECORDED_OPTIONS = {
    "beam": "beam",
    "min_len": "min_len",
    "max_len": "max_len_b",
    "no_repeat_ngram_size": "no_repeat_ngram_size",
    "length_penalty": "lenpen",
}
_UNRECORDED_OPTIONS = {"lm_weight", "lm_path", "score_reference", *_RECORDED_OPTIONS.values()}


class CpmiRun:
    def __init__(self, cfg: CpmiConfig, root: Any, source: Dictionary, target: Dictionary) -> None:
        """`root` is the command's whole config. Everything that can be refused early is."""
        self._cfg, self._root, self._dictionary = cfg, root, target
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
            cfg, generation.lm_weight, self._lm_name is not None, self.checkpoint.card
        )
        self._lm = None
        if self._lm_name is not None and (self.settings.uses_lm or generation.score_reference):
            self._lm = locate_lm(self._lm_name, self.checkpoint, target)
        self._precision = "fp16" if root.common.fp16 else str(cfg.cpmi_precision)
        self._trace_path = self._start_trace()
        kind = tokenizer_in(self.checkpoint) if self._trace_path else None
        self._tokenizer = load_tokenizer(kind, self.checkpoint.folder) if kind else None
        self._truncated = 0

    def load_models(self, networks: list[Any]) -> Models:
        cfg, card = self._cfg, self.checkpoint.card
        pick_device(str(next(networks[0].parameters()).device), self._precision)
        tuned = not cfg.cpmi_plain_stepper
        steppers = [
            make_stepper(network, self._precision, tuned=tuned, left_pad=cfg.left_pad_source)
            for network in networks
        ]
        limit = min(cfg.max_source_positions, card.max_source_tokens or sys.maxsize)
        models = Models(
            steppers, self._dictionary, dataclasses.replace(card, max_source_tokens=limit)
        )
        if self._lm is None:
            return models
        # Stock fairseq takes DATA/dict.txt for the language model's dictionary.
        by_convention = Path(utils.split_paths(cfg.data)[0]) / DICTIONARY_FILE
        fallback = by_convention if by_convention.is_file() else None
        if fallback:
            require_same(
                self._dictionary, "the summarizer", load_dictionary(fallback), str(fallback)
            )
        prior = load_prior(self._lm, models, self._precision, tuned, fallback)
        return dataclasses.replace(models, prior=prior)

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
        generation, rule = self._root.generation, self.settings.to_json()
        description = {
            "command": "score" if generation.score_reference else "summarize",
            "model": self._root.common_eval.path,
            "model_fingerprint": "+".join(each.fingerprint for each in self._summarizers),
            **({"lm": self._lm_name, "lm_fingerprint": self._lm.fingerprint} if self._lm else {}),
            "precision": self._precision,
            "lambda": rule["lambda"],
            "tau": rule["tau"],
        }
        if not generation.score_reference:
            description.update({ours: generation[name] for ours, name in _RECORDED_OPTIONS.items()})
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
