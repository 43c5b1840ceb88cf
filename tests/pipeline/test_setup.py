"""scripts/setup.sh with the real pip, on empty stand-ins for torch and the other packages."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.fairseq_tools import ROOT

BACKEND = """
import pathlib, shutil

def build_editable(folder, config_settings=None, metadata_directory=None):
    return pathlib.Path(shutil.copy(next(pathlib.Path().glob("*.whl")), folder)).name
"""


def write_wheel(folder, name, version, *requirements):
    needs = "".join(f"Requires-Dist: {each}\n" for each in requirements)
    files = {
        "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "",
    }
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        for file, text in files.items():
            wheel.writestr(f"{name}-{version}.dist-info/{file}", text)


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="its pip would have to be replaced")
def test_a_chosen_torch_survives_and_one_too_old_is_refused(tmp_path):
    wheels = tmp_path / "wheels"
    wheels.mkdir()
    for name, version in (("wheel", "1"), ("Cython", "1"), ("fastBPE", "0.1.0")):
        write_wheel(wheels, name, version)
    for version in ("2.6.0", "2.14.0+cu130", "2.15.0"):
        public = version.partition("+")[0]
        write_wheel(wheels, "torch", version)
        write_wheel(wheels, "torchaudio", public, f"torch=={public}")
    write_wheel(tmp_path, "project", "1", "torchaudio", "torch>=2.13")
    (tmp_path / "backend.py").write_text(BACKEND)
    build = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    (tmp_path / "pyproject.toml").write_text(build)
    shutil.copy(ROOT / "setup.py", tmp_path)
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    offline = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(wheels), "PIP_CONFIG_FILE": os.devnull}
    environment = {"PATH": os.environ["PATH"], "PYTHON": sys.executable, **offline}

    def setup(torch):
        command = [tmp_path / "scripts" / "setup.sh"]
        done = subprocess.run(command, env=environment | {"TORCH": torch}, capture_output=True)
        (installed,) = tmp_path.glob(".venv/lib/*/site-packages/torch-*.dist-info")
        return done.returncode, installed.stem

    assert setup("torch==2.6.0") == (2, "torch-2.6.0")
    assert setup("torch==2.14.0+cu130") == (0, "torch-2.14.0+cu130")
