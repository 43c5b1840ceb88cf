import json
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from cpmi_fairseq.cli import main

pytest_plugins = ["tests.tiny_checkers"]

ROOT = Path(__file__).parent.parent
IN_CI = os.environ.get("CI") == "true"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def missing(what):
    (pytest.fail if IN_CI else pytest.skip)(what)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CPMI_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        missing("../shared/data is absent")
    return folder


@pytest.fixture(scope="session")
def hub_model():
    from huggingface_hub import try_to_load_from_cache

    def require(name, file="model.safetensors", revision=None):
        if not IN_CI and not isinstance(try_to_load_from_cache(name, file, revision=revision), str):
            missing(f"{name} is not downloaded; CI=true downloads it")
        return name

    return require


@pytest.fixture(scope="session")
def load_tier(hub_model):
    from cpmi_fairseq import Detector
    from cpmi_fairseq.detection.weights import TIERS, Weights

    def load(tier):
        weights = Weights.read(TIERS[tier])
        hub_model(weights.model, revision=weights.revision)
        return Detector.load(tier)

    return load


@pytest.fixture
def run_cpmi(capsys):
    def run(*args):
        capsys.readouterr()
        code = main([str(arg) for arg in args])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    return run


@pytest.fixture(scope="session")
def tiny_hf(tmp_path_factory):
    """Hugging Face folders of a random BART and GPT-2 that share a small BPE."""
    from tests.tiny_models import save_bart, save_gpt2

    folder = tmp_path_factory.mktemp("hf")
    return SimpleNamespace(model=save_bart(folder / "bart"), lm=save_gpt2(folder / "gpt2"))


@pytest.fixture(scope="session")
def tiny_pair(tiny_hf, tmp_path_factory):
    """The same two, converted."""
    folder = tmp_path_factory.mktemp("converted")
    model, lm = folder / "summarizer", folder / "lm"
    assert main(["convert", str(tiny_hf.model), "-o", str(model)]) == 0
    assert main(["convert", str(tiny_hf.lm), "-o", str(lm), "--dictionary-from", str(model)]) == 0
    return SimpleNamespace(model=model, lm=lm)


@pytest.fixture
def write_jsonl(tmp_path):
    def write(rows, name="input.jsonl"):
        path = tmp_path / name
        path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        return path

    return write


OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        missing("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)
