"""Runs code as a caller who has changed torch's default type would."""

from contextlib import contextmanager

import torch


@contextmanager
def float64_by_default():
    before = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    try:
        yield
    finally:
        torch.set_default_dtype(before)
