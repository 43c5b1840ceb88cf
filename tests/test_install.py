"""The start-up hook, and the wheel that carries it."""

import json
import shutil
import subprocess
import sys
import sysconfig

from cpmi_fairseq import __version__
from tests.fairseq_tools import ROOT, run_installed


def test_a_program_without_fairseq_imports_nothing_of_ours(tmp_path):
    program = "import sys; print([m for m in sys.modules if m.startswith(('cpmi', 'torch'))])"
    assert run_installed(sys.executable, "-c", program, cwd=tmp_path).stdout == "[]\n"


def test_fairseq_imports_and_leaves_numpy_and_logging_alone(tmp_path):
    program = (
        "import fairseq, numpy, logging;"
        "print(hasattr(numpy, 'float'), hasattr(numpy, 'compat'), logging.root.handlers)"
    )
    assert run_installed(sys.executable, "-c", program, cwd=tmp_path).stdout == "False False []\n"


def test_the_wheel_summarizes_outside_the_checkout(tiny_pair, tmp_path):
    source, environment = tmp_path / "source", tmp_path / "environment"
    shutil.copytree(ROOT / "cpmi_fairseq", source / "cpmi_fairseq")
    for name in ("setup.py", "pyproject.toml", "README.md", "LICENSE", "cpmi_fairseq_compat.pth"):
        shutil.copy(ROOT / name, source)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    python = environment / "bin" / "python"
    pip = [sys.executable, "-m", "pip", "-q"]
    subprocess.run([*pip, "wheel", "--no-deps", "-w", tmp_path, source], check=True)
    shutil.rmtree(source)
    wheel = next(tmp_path.glob("*.whl"))
    subprocess.run([*pip, "--python", python, "install", "--no-deps", wheel], check=True)
    # Borrows the dependencies. A folder added in this way does not run its own .pth files.
    packages = next(environment.glob("lib/*/site-packages"))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    def run(*command):
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)

    imported = run(python, "-c", "import fairseq, cpmi_fairseq; print(cpmi_fairseq.__file__)")
    assert imported.stdout.startswith(str(environment))
    models = ("--model", tiny_pair.model, "--lm", tiny_pair.lm, "--format", "jsonl")
    done = run(python.with_name("cpmi"), "summarize", ROOT / "examples" / "article.txt", *models)
    assert json.loads(done.stdout)["tokens"]
    assert done.stderr.count("\n") == 1  # The closing line, and no noise.
    assert run(python.with_name("cpmi"), "--version").stdout == f"cpmi-fairseq {__version__}\n"
    (about,) = packages.glob(f"cpmi_fairseq-{__version__}.dist-info")
    assert "License: MIT" in (about / "METADATA").read_text() and list(about.rglob("LICENSE"))
    data_files = ("detection/accurate.safetensors", "analysis/view/page.js")
    assert all((packages / "cpmi_fairseq" / name).is_file() for name in data_files)
