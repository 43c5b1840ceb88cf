"""Keeps what the entailment model read on disk, so that training never runs its lower layers."""

import hashlib
import json
import os
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from cpmi_fairseq.detection.deberta import Memory
from cpmi_fairseq.detection.reading import Prompt, Reader, Reading


class CachedReader:
    """A reading takes about 4 MB. Empty the folder after changing what `Reader` computes."""

    def __init__(self, reader: Reader, folder: Path) -> None:
        self._reader, self._folder, self.vocabulary = reader, folder, reader.vocabulary
        self.upper, self.width, self.device = reader.upper, reader.width, reader.device
        folder.mkdir(parents=True, exist_ok=True)

    def path_of(self, prompt: Prompt) -> Path:
        return self._folder / hashlib.sha256(json.dumps(prompt).encode()).hexdigest()[:24]

    def read(self, prompt: Prompt) -> Reading:
        path = self.path_of(prompt)
        if not path.exists():
            fields = self._reader.read(prompt)._asdict()
            parts = zip(Memory._fields, zip(*fields.pop("memories"), strict=True), strict=True)
            tensors = {name: torch.stack(layers).half() for name, layers in parts}
            tensors |= {name: torch.as_tensor(each).contiguous() for name, each in fields.items()}
            partial = path.with_suffix(f".{os.getpid()}")
            save_file(tensors, partial)
            partial.rename(path)
        stored = load_file(path)
        memories = list(map(Memory, *(stored.pop(name) for name in Memory._fields)))
        arrays = {name: stored.pop(name).numpy() for name in ("matches", "places", "cosines")}
        return Reading(memories=memories, **stored, **arrays)
