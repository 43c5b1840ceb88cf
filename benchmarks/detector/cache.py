"""Keeps what the entailment model read on disk, so that fitting and scoring again are quick."""

import argparse
import hashlib
import json
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import transformers

from cpmi_fairseq.checkpoints import hub
from cpmi_fairseq.checkpoints.cache import cache_root
from cpmi_fairseq.core.settings import PRECISIONS
from cpmi_fairseq.detection.probe import Probe
from cpmi_fairseq.detection.reading import Reader, Reading
from cpmi_fairseq.engine.devices import pick_device


def add_cache_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--precision", choices=PRECISIONS, default="int8")
    parser.add_argument("--cache", type=Path, default=cache_root() / "detector-readings")


class CachedReader:
    """Empty the folder after changing what `Reader` computes."""

    def __init__(self, probe: Probe, precision: str, folder: Path) -> None:
        model, layers, self._revision = probe.model, probe.layers, probe.revision
        self._model, self._layers, self._precision, self._folder = model, layers, precision, folder
        folder.mkdir(parents=True, exist_ok=True)

    @cached_property
    def _reader(self) -> Reader:
        device = pick_device(None, self._precision)
        return Reader(self._model, self._layers, self._precision, device, self._revision)

    @cached_property
    def vocabulary(self) -> dict[str, int]:
        return hub.load_tokenizer(
            self._model, transformers.AutoTokenizer, self._revision
        ).get_vocab()

    def path_of(self, passages: Sequence[str], words: Sequence[str]) -> Path:
        key = json.dumps(
            [self._model, self._revision, self._layers, self._precision, passages, words]
        )
        return self._folder / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.npz"

    def read(self, passages: Sequence[str], words: Sequence[str]) -> Reading:
        path = self.path_of(passages, words)
        if not path.exists():
            reading = self._reader.read(passages, words)
            partial = path.with_suffix(f".{os.getpid()}.npz")
            np.savez(partial, **reading._replace(states=reading.states.astype("f2"))._asdict())
            partial.rename(path)
        with np.load(path) as stored:
            return Reading(*(stored[name] for name in Reading._fields))._replace(
                states=stored["states"].astype("f4")
            )
