"""No test runs a benchmark, so this holds their imports to the code as it is today."""

import ast
import pkgutil

import pytest

from tests.conftest import ROOT

SCRIPTS = sorted((ROOT / "benchmarks").rglob("*.py"))
OURS = {"benchmarks", "cpmi_fairseq"} | {script.stem for script in SCRIPTS}


def imported_names(script):
    """Also those that a function imports when it runs."""
    for node in ast.walk(ast.parse(script.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def exists(name):
    try:
        pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        return False
    return True


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: str(path.relative_to(ROOT)))
def test_a_benchmark_imports_only_names_of_ours_that_exist(script):
    ours = [name for name in imported_names(script) if name.split(".")[0] in OURS]
    assert [name for name in ours if not exists(name)] == []
