"""Finding τ from the share of steps that a user wants gated, since entropies differ by model."""

from collections.abc import Sequence

import numpy as np

from cpmi_fairseq.core.errors import CpmiError

SAMPLE_DOCUMENTS = 8
# Few enough that another batch size or processor finds the same τ, and so can resume a run.
_DECIMALS = 2


def tau_for(entropies: Sequence[float], share: float) -> float:
    if not entropies:
        raise CpmiError("a gated share needs a document with text to find tau from")
    return 0.0 if share == 1 else round(float(np.quantile(entropies, 1 - share)), _DECIMALS)
