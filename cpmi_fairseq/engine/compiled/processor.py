"""The processor's vector instructions, and the tile of a matrix product that fills them."""

import numba
from numba.core.codegen import get_host_cpu_features

_HOST = get_host_cpu_features()
# What Numba compiles for. Under NUMBA_CPU_NAME=generic, that is no feature at all.
FEATURES = _HOST if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES
_FEATURES = {feature for feature in FEATURES.split(",") if feature.startswith("+")}

IS_SUPPORTED = {"+avx2", "+fma", "+f16c"} <= _FEATURES <= set(
    _HOST.split(",")
) and not numba.config.DISABLE_JIT
HAS_AVX512 = "+avx512bw" in _FEATURES
HAS_VNNI = HAS_AVX512 and "+avx512vnni" in _FEATURES

# A tile is ROWS by PANEL sums, which take most of the vector registers.
LANES, VECTORS, ROWS = (16, 4, 6) if HAS_AVX512 else (8, 2, 6)
PANEL = LANES * VECTORS


def rounded_up(size: int, step: int = PANEL) -> int:
    return -(-size // step) * step
