"""Numba's cache and settings, in processes of their own, since a failure would end the process."""

import os
import subprocess
import sys

import pytest

from cpmi_fairseq.engine.kernels import has_compiled_kernels

pytestmark = pytest.mark.skipif(not has_compiled_kernels(), reason="the kernels need AVX2")

NORMALIZE = """
import os, pathlib, torch
from cpmi_fairseq.engine.compiled import norms
from cpmi_fairseq.engine.kernels import rms_norm

def check():
    module, x = torch.nn.RMSNorm(50, 0.1), torch.randn(20, 50)
    module.variance_epsilon = 0.1
    norms._normalizer.cache_clear()
    norm = rms_norm(module)
    assert torch.allclose(norm(x), module(x), atol=1e-5)
    return norm
"""
DAMAGE = """
def was_cached():
    return bool(check()._kernel._compiled.cache_hits)

assert not was_cached() and was_cached()
(code,) = pathlib.Path(os.environ["NUMBA_CACHE_DIR"]).glob("*/*.nbc")
stored = code.read_bytes()
start = stored.index(b"\\x7fELF") + 64
code.write_bytes(stored[:start] + bytes(4096) + stored[start + 4096 :])
assert not was_cached() and was_cached()
"""


def run(program, folder, **variables):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(folder), **variables}
    subprocess.run([sys.executable, "-c", NORMALIZE + program], env=environment, check=True)


def test_damaged_machine_code_is_compiled_again(tmp_path):
    run(DAMAGE, tmp_path)


def test_stored_code_runs_without_loading_the_compiler(tmp_path):
    run("check()", tmp_path)
    run("check(); import sys; assert 'numba.np.arraymath' not in sys.modules", tmp_path)


def test_a_generic_target_gets_torchs_kernels(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CPU_FEATURES", raising=False)
    run("assert not isinstance(check(), norms.RmsNorm)", tmp_path, NUMBA_CPU_NAME="generic")
