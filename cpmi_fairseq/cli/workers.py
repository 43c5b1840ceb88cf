"""This process's place among those that torchrun started."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from cpmi_fairseq.compat.torchrun import share_cores

# Workers meet only before and after their work, which may differ by hours.
_PATIENCE = timedelta(days=7)


@dataclass(frozen=True)
class Worker:
    rank: int = 0
    count: int = 1

    @classmethod
    def from_environment(cls) -> "Worker":
        if "LOCAL_RANK" not in os.environ:
            return cls()
        return cls(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]))

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def owns(self, index: int) -> bool:
        return index % self.count == self.rank

    @contextmanager
    def joined(self) -> Iterator[None]:
        if self.count == 1:
            yield
            return
        import torch

        share_cores()
        if torch.cuda.is_available():
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
        torch.distributed.init_process_group("gloo", timeout=_PATIENCE)
        try:
            yield
        finally:
            torch.distributed.destroy_process_group()

    def wait_for_all(self) -> None:
        if self.count > 1:
            import torch

            torch.distributed.barrier()
