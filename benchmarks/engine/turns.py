"""Keeping the times of engines that take turns, and comparing them."""

import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any

from cpmi_fairseq.core.files import write_text


def stored(path: Path, measure: Callable[[], Any]) -> Any:
    if not path.exists():
        write_text(path, json.dumps(measure()))
        print(path.stem, path.read_text(encoding="utf-8"), file=sys.stderr, flush=True)
    return json.loads(path.read_text(encoding="utf-8"))


def speed_over(own_seconds: Sequence[float], their_seconds: Sequence[float]) -> str:
    """The median of the turns' ratios, and their range."""
    ratios = [theirs / own for own, theirs in zip(own_seconds, their_seconds, strict=True)]
    return f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
