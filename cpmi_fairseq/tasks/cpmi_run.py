"""One run of fairseq-generate or fairseq-interactive: its models, settings and trace."""

import dataclasses
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from fairseq import utils
from fairseq.data import Dictionary
from fairseq.dataclass.configs import GenerationConfig
from torch import Tensor

from cpmi_fairseq.checkpoints.card import DICTIONARY_FILE
from cpmi_fairseq.checkpoints.checkpoint import Checkpoint
from cpmi_fairseq.checkpoints.dictionaries import load_dictionary, require_same
from cpmi_fairseq.checkpoints.locate import has_gpt2_symbols, locate_tokenizer, tokenizer_in
from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.errors import CpmiError, one_line_warnings
from cpmi_fairseq.core.settings import DOCUMENT
from cpmi_fairseq.core.version import VERSION
from cpmi_fairseq.corpus.tokenizer import Tokenizer, load_tokenizer
from cpmi_fairseq.decoding.decoders import Decoders
from cpmi_fairseq.decoding.loading import Origin, Runtime, fairseq_models
from cpmi_fairseq.decoding.samples import Hypothesis, record_of, to_record
from cpmi_fairseq.detection.detector import Detector
from cpmi_fairseq.engine.devices import pick_device
from cpmi_fairseq.files.output_names import output_format
from cpmi_fairseq.files.outputs import OutputFile, claim
from cpmi_fairseq.files.results import json_line
from cpmi_fairseq.tasks.cpmi_flags import (
    SEARCH_OPTIONS,
    CpmiConfig,
    apply_preset_to_search,
    rule_settings,
)
from cpmi_fairseq.verifying.rating import rated

_UNRECORDED_OPTIONS = {"lm_weight", "lm_path", "score_reference", *SEARCH_OPTIONS.values()}
_REPORTS = {
    "truncated": "cut {} of the sources to fit the model",
    "unfinished": "the length limit cut {} of the summaries",
    "warnings": "the model cannot read {} of the sources",
}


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
            if cfg.cpmi_bos or cfg.cpmi_no_bos:
                checkpoint.use_start_marker(not cfg.cpmi_no_bos)
        self.checkpoint = self._summarizers[0]
        # Claimed, or fairseq-generate would load it too, and without checking its dictionary.
        self._lm_name, generation.lm_path = generation.lm_path, None
        self.settings = rule_settings(
            cfg, generation.lm_weight, self._lm_name, self.checkpoint.card
        )
        if self.settings.prompt != DOCUMENT or self.settings.verify or self.settings.whole:
            raise CpmiError(
                "a prompt, `verified` and `whole` need the documents as text; use `cpmi summarize`"
            )
        self.flexible_min_len = apply_preset_to_search(cfg, generation, self.checkpoint.card)
        self._trace = self._start_trace()
        self._tokenizer = self._find_tokenizer()
        self._counts: Counter[str] = Counter()
        self._decoders: Decoders | None = None
        self._detector: Detector | None = None

    def assemble(self, networks: list[Any]) -> Decoders:
        """Once only, since packing uses the networks up."""
        if self._decoders is None:
            with one_line_warnings():
                self._decoders = self._assemble(networks)
                if self.settings.detector and self._cfg.cpmi_trace:
                    device = str(self._decoders.runtime.device)
                    self._detector = Detector.load(self.settings.detector, device=device)
                self._description = self._describe(self._decoders)
        return self._decoders

    def note(self, sample_id: int, source: Tensor, best: Hypothesis) -> None:
        self._counts.update(kind for kind in _REPORTS if best.get(kind))
        if self._trace is None or self._decoders is None:
            return
        fields = {"id": str(sample_id), "index": sample_id, "cpmi_version": VERSION}
        if self._tokenizer is None:
            record = to_record(best, self._dictionary, None, **fields)
        else:
            record = record_of(best, self._decoders.models.vocabulary, **fields)
        if self._detector:
            document = Document(record.id, self._decoders.models.text_of(source))
            record = rated(record, document, self._detector, self.settings.review_above)
        record.settings = self._description
        self._trace.append(json_line(record.to_json()))

    def report_truncation(self) -> None:
        """Say how many sources and summaries were cut, and how many sources were illegible."""
        for kind, count in self._counts.items():
            print(f"cpmi: {_REPORTS[kind].format(count)}", file=sys.stderr)

    def _assemble(self, networks: list[Any]) -> Decoders:
        cfg, root = self._cfg, self._root
        precision = "fp16" if root.common.fp16 else str(cfg.cpmi_precision)
        device = pick_device(str(next(networks[0].parameters()).device), precision)
        runtime = Runtime(precision, device, not cfg.cpmi_plain_stepper)
        limit = min(cfg.max_source_positions, self.settings.max_source_tokens or sys.maxsize)
        sides = self._source_dictionary, self._dictionary
        models = fairseq_models(
            self._summarizers, networks, sides, self._tokenizer, runtime, cfg.left_pad_source, limit
        )
        origin = Origin.of(root.common_eval.path, self._summarizers)
        decoders = Decoders(models, origin, runtime, self._lm_name)
        # Stock fairseq takes DATA/dict.txt for the language model's dictionary.
        by_convention = Path(utils.split_paths(cfg.data)[0]) / DICTIONARY_FILE
        if self._lm_name is not None and by_convention.is_file():
            found = load_dictionary(by_convention)
            require_same(self._dictionary, "the summarizer", found, str(by_convention))
            decoders.lm_dictionary = by_convention
        return decoders

    def _find_tokenizer(self) -> Tokenizer | None:
        """A released BART's tokenizer may mean a download, so only if something reads words."""
        reads_words = self._trace is not None or self.settings.reads_words
        if tokenizer_in(self.checkpoint) or (reads_words and has_gpt2_symbols(self._dictionary)):
            return load_tokenizer(*locate_tokenizer(self.checkpoint, self._dictionary))
        return None

    def _start_trace(self) -> OutputFile | None:
        if self._cfg.cpmi_trace is None:
            return None
        path, shards = Path(self._cfg.cpmi_trace), self._root.distributed_training
        if shards.distributed_world_size > 1:
            path = path.with_stem(f"{path.stem}.{shards.distributed_rank}")
        output_format(path, ["jsonl"])
        trace = claim(path, "--cpmi-trace")
        trace.write([])
        return trace

    def _describe(self, decoders: Decoders) -> dict[str, Any]:
        generation = self._root.generation
        description = decoders.describe(self.settings, generation.score_reference)
        if not generation.score_reference:
            description |= {ours: generation[name] for ours, name in SEARCH_OPTIONS.items()}
            description["max_len"] = min(generation.max_len_b, decoders.models.max_summary_tokens)
            description.pop("max_len_asked", None)
            description["flexible_min_len"] = self.flexible_min_len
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
