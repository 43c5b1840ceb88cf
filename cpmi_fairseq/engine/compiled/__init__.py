"""Kernels that Numba compiles for this processor. `engine/kernels.py` says when they are used.

They take addresses, not tensors. Their callers must give them contiguous tensors on the CPU, of
the right type and shape, and keep those alive.
"""
