"""The processor's vector instructions, and the tile of a matrix product that fills them."""

import numba
from numba.core.codegen import get_host_cpu_features

FEATURES = numba.config.CPU_FEATURES or get_host_cpu_features()
_FEATURES = set(FEATURES.split(","))

IS_SUPPORTED = {"+avx2", "+fma", "+f16c"} <= _FEATURES and not numba.config.DISABLE_JIT
HAS_AVX512 = "+avx512bw" in _FEATURES
HAS_VNNI = HAS_AVX512 and "+avx512vnni" in _FEATURES

# A tile is ROWS by PANEL sums, which take most of the vector registers.
LANES, VECTORS, ROWS = (16, 4, 6) if HAS_AVX512 else (8, 2, 5)
PANEL = LANES * VECTORS
# Without VNNI, x86 sums pairs of products in 16 bits, which full-range weights overflow.
LARGEST_INT8_WEIGHT = 127 if HAS_VNNI else 63


def rounded_up(size: int, step: int = PANEL) -> int:
    return -(-size // step) * step
