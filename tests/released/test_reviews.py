"""Reviews and marks that the page stored must keep loading. Never regenerate these samples."""

import json
from pathlib import Path

import pytest

from cpmi_fairseq import Detector
from tests.stand_ins import load_instead
from tests.view.conftest import open_page  # noqa: F401
from tests.view.pages import WordsOfTheSource, load, texts

STORED = Path(__file__).with_name("v3")


@pytest.fixture
def page(run_cpmi, request, tmp_path, monkeypatch):
    """The page that the samples were saved from."""
    load_instead(monkeypatch, Detector(WordsOfTheSource(), "words", 0.5))
    assert run_cpmi("view", STORED / "marks.jsonl", "-o", tmp_path / "view.html").code == 0
    return request.getfixturevalue("open_page")(tmp_path / "view.html")


def fill_storage(page, name):
    entries = json.loads((STORED / name).read_text(encoding="utf-8"))
    page.evaluate("(entries) => { Object.assign(localStorage, entries); }", entries)
    page.reload()


def test_a_file_of_marks(page, run_cpmi):
    load(page, STORED / "marks.jsonl")
    assert texts(page, "#documents .given") == ["✗ wrong", "✓ right"]
    assert "the 2 labels" in run_cpmi("detect", STORED / "marks.jsonl").err


def test_marks_in_the_browser(page):
    fill_storage(page, "marks-in-browser.json")
    assert texts(page, "#documents .given") == ["✗ wrong", "✓ right"]


def test_a_review_of_version_1(page, run_cpmi):
    load(page, STORED / "review.jsonl")
    assert page.inner_text("#overview").endswith("Decided: 1 edited, 1 dismissed.")
    done = run_cpmi("detect", STORED / "review.jsonl", "--fail-on-unsupported")
    assert done.code == 0 and "1 with every flag dismissed" in done.err
    assert "the 1 labels" in done.err


def test_a_review_in_the_browser(page):
    fill_storage(page, "review-in-browser.json")
    assert page.inner_text("#overview").endswith("Decided: 1 edited, 1 dismissed.")
    assert page.inner_text("#progress") == "1 of 2 marked"
