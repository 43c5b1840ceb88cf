"""The README's and the manual's snippets, run in order on small models, and their links.

A shell line is left out if it has a PLACEHOLDER, or starts a program other than ours or fairseq's.
"""

import json
import re
import shlex
import shutil

import pytest

from cpmi_fairseq import Detector
from tests.conftest import ROOT
from tests.fairseq_tools import run_here
from tests.families.conftest import save_family
from tests.stand_ins import load_instead
from tests.tiny_models import save_bart, sentences
from tests.verifying.conftest import WordsOfTheSource

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PLACEHOLDER = re.compile(r"\b[A-Z][A-Z_]+\b(?!-)")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def snippets(page):
    for language, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            yield "python", block
        elif not language:
            lines = block.replace("\\\n", " ").splitlines()
            commands = (
                shlex.split(line, comments=True)
                for line in lines
                if line.startswith(("cpmi ", "fairseq-"))
            )
            yield from (
                ("shell", each) for each in commands if not PLACEHOLDER.search(" ".join(each))
            )


@pytest.fixture(scope="module")
def small_world(tiny_hf, tmp_path_factory):
    """A folder in which each model's name is a small model, and each named input exists."""
    world = tmp_path_factory.mktemp("world")
    own = {"forced_bos_token_id": 0, "num_beams": 2, "max_length": 8}
    save_bart(world / "facebook" / "bart-large-cnn", own)
    shutil.copytree(tiny_hf.lm, world / "openai-community" / "gpt2")
    save_family(world / "google" / "flan-t5-base", "flan", max_new_tokens=8, num_beams=2)
    save_family(world / "HuggingFaceTB" / "SmolLM2-360M-Instruct", "llama", max_new_tokens=8)
    shutil.copytree(ROOT / "examples", world / "examples")
    samples = ROOT / "tests" / "files" / "samples"
    (world / "reports").mkdir()
    for name in ("report.pdf", "tickets.xlsx"):
        shutil.copy(samples / name, world)
    shutil.copy(samples / "report.docx", world / "reports")
    rows = "".join(json.dumps({"document": x, "summary": x[:30]}) + "\n" for x in sentences(2))
    for name in ("test.jsonl", "valid.jsonl"):
        (world / name).write_text(rows)
    return world


@pytest.fixture
def in_small_world(small_world, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(small_world, tmp_path / "world"))
    detector = Detector(WordsOfTheSource(), "words", 0.5)
    load_instead(monkeypatch, detector)


@pytest.mark.parametrize("page", [page for page in PAGES if any(snippets(page))], ids=name_of)
def test_every_snippet_runs(page, in_small_world, run_cpmi):
    names = {}
    for kind, snippet in snippets(page):
        if kind == "python":
            exec(snippet, names)
        elif snippet[0] == "cpmi":
            result = run_cpmi(*snippet[1:])
            assert result.code == int("--fail-on-unsupported" in snippet), (snippet, result.err)
        else:
            assert "\nH-0\t" in run_here(snippet[0].removeprefix("fairseq-"), *snippet[1:])


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_link_leads_somewhere(page):
    text = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in slugs, f"{path}#{anchor}"
