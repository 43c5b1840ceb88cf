"""Measuring in a process of its own, so that one measurement leaves nothing to the next."""

import multiprocessing
import re
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any


def fresh_process() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def in_fresh_process(function: Callable[..., Any], *args: Any) -> Any:
    with fresh_process() as process:
        return process.submit(function, *args).result()


def own_peak_megabytes() -> int:
    """Mapped files count."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) // 1024


def processor() -> str:
    """Its name, and its family and model, since a virtual machine may hide the rest."""
    facts = dict(re.findall(r"(.+?)\s*: (.*)", Path("/proc/cpuinfo").read_text()))
    name, family, model = (facts.get(key) for key in ("model name", "cpu family", "model"))
    return f"{name} (family {family}, model {model})"
