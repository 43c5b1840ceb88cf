"""torchrun gives each worker one thread, so two workers would use two cores of any machine."""

import os
import sys


def usable_cores() -> int:
    """The cores that this process may run on, which under Slurm are not all the machine's."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def share_cores() -> None:
    """Give this worker its share of the cores, unless the user has chosen a number of threads.

    torchrun's OMP_NUM_THREADS=1 cannot be told from the user's, but it never sets MKL_NUM_THREADS.
    """
    workers = int(os.environ.get("LOCAL_WORLD_SIZE", "1"))
    chosen = os.environ.get("OMP_NUM_THREADS", "1") != "1" or "MKL_NUM_THREADS" in os.environ
    if workers > 1 and not chosen:
        import torch

        torch.set_num_threads(max(1, usable_cores() // workers))
