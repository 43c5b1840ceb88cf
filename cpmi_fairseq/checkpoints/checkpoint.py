"""A fairseq checkpoint on disk, opened safely and without reading its weights."""

import dataclasses
import zipfile
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from fairseq import checkpoint_utils, models
from fairseq.data import Dictionary
from fairseq.dataclass.utils import omegaconf_no_object_check
from omegaconf import OmegaConf
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from cpmi_fairseq.checkpoints.card import DICTIONARY_FILE, ModelCard
from cpmi_fairseq.checkpoints.dictionaries import load_dictionary
from cpmi_fairseq.checkpoints.fingerprints import fingerprint
from cpmi_fairseq.core.errors import CpmiError, first_line
from cpmi_fairseq.core.memory import release_pages


class SkipRandomInit(TorchFunctionMode):
    """Leaves weights unwritten, for a model that is about to be loaded."""

    _RANDOM_FILLS = frozenset(
        {
            Tensor.normal_,
            Tensor.uniform_,
            nn.init.normal_,
            nn.init.uniform_,
            nn.init.kaiming_uniform_,
        }
    )

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func in self._RANDOM_FILLS:
            return args[0] if args else kwargs["tensor"]
        return func(*args, **(kwargs or {}))


class Checkpoint:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.folder = path.parent
        self.card = ModelCard.read(self.folder)

    @cached_property
    def config(self) -> Any:
        state = self._read()
        if state.get("args") is None:
            with omegaconf_no_object_check():
                return OmegaConf.create(state["cfg"])
        try:
            return checkpoint_utils._upgrade_state_dict(state)["cfg"]
        except KeyError as error:
            raise CpmiError(f"{self.path}: needs {error}, which fairseq does not know") from None

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(f"{self.path.stat().st_size} {self.card.conventions}", [self.path])

    def use_start_marker(self, bos: bool) -> None:
        """Put <s> before sources and summaries, or do not, whatever the card says."""
        self.card = dataclasses.replace(self.card, source_bos=bos, target_bos=bos)

    def find_dictionary(self, side: str) -> Path | None:
        """The "source" or "target" dictionary: beside the checkpoint, else in its training data."""
        language = getattr(self.config.task, f"{side}_lang", None)
        names = [f"dict.{language}.txt", DICTIONARY_FILE] if language else [DICTIONARY_FILE]
        data = str(getattr(self.config.task, "data", None) or "").split(":")[0]
        folders = [self.folder, Path(data)] if data else [self.folder]
        paths = (folder / name for folder in folders for name in names)
        return next((path for path in paths if path.is_file()), None)

    def dictionaries(self) -> tuple[Dictionary, Dictionary]:
        source, target = self.find_dictionary("source"), self.find_dictionary("target")
        if source is None or target is None:
            raise CpmiError(
                f"{self.path}: no dictionary found; put its {DICTIONARY_FILE} beside it"
            )
        loaded = {path: load_dictionary(path) for path in {source, target}}
        return loaded[source], loaded[target]

    def build(self, source: Dictionary, target: Dictionary) -> nn.Module:
        """The model, in evaluation mode, with its weights mapped from the file."""
        task = SimpleNamespace(source_dictionary=source, target_dictionary=target)
        weights = self._read()["model"]
        try:
            with SkipRandomInit():
                model = models.build_model(self.config.model, task, from_checkpoint=True)
            model.upgrade_state_dict(weights)
            weights = checkpoint_utils.prune_state_dict(weights, self.config.model)
            nn.Module.load_state_dict(model, weights, assign=True)
        except (AssertionError, RuntimeError, ValueError) as error:
            detail = " ".join(" ".join(str(error).splitlines()[:2]).split())[:300]
            raise CpmiError(f"{self.path}: cannot build its model ({detail})") from None
        return model.float().eval().requires_grad_(False)

    def release(self, packed: nn.Module) -> None:
        """Free a part of this model whose weights a stepper has copied, and will not read again."""
        packed.to("meta")
        release_pages(self.path)

    def _read(self) -> dict[str, Any]:
        # Files from before torch 1.6, such as the released BARTs, cannot be mapped.
        mappable = zipfile.is_zipfile(self.path)
        try:
            state = torch.load(self.path, map_location="cpu", weights_only=True, mmap=mappable)
        except OSError as error:
            raise CpmiError(f"{self.path}: cannot be read ({first_line(error)})") from None
        except Exception as error:  # A damaged pickle can raise almost anything.
            refused = [line for line in str(error).splitlines() if "GLOBAL" in line]
            cause = refused[0].strip().split(". ")[0] if refused else "damaged, or another format"
            raise CpmiError(f"{self.path}: not a checkpoint that loads safely ({cause})") from None
        if (
            not isinstance(state, dict)
            or "model" not in state
            or not state.keys() & {"cfg", "args"}
        ):
            raise CpmiError(f"{self.path}: not a fairseq checkpoint")
        return state
