"""The page says in which file, and under which heading, each passage stands."""

from cpmi_fairseq import Detector
from tests.stand_ins import load_instead
from tests.view.pages import WordsOfTheSource, texts


def test_one_summary_beside_its_sources(run_cpmi, open_page, tmp_path, monkeypatch):
    load_instead(monkeypatch, Detector(WordsOfTheSource(), "words", 0.5))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "<b>.txt").write_text("The ferry sails daily.")
    (tmp_path / "costs.md").write_text("# Costs\n\n| Item | Spent |\n|---|---|\n| Hall | 450 |")
    (tmp_path / "summary.txt").write_text("The ferry sails. The hall spent 900.")
    done = run_cpmi("view", "<b>.txt", "costs.md", "--summary", "summary.txt", "-o", "view.html")
    assert done.code == 0, done.err
    page = open_page(tmp_path / "view.html")
    assert texts(page, "#passages .place") == ["costs.md, “Costs”"]
    assert texts(page, ".unsupported blockquote p") == ["| Item | Spent |", "| Hall | 450 |"]
    page.click(".sentence >> nth=0")
    assert texts(page, "#passages .place") == ["<b>.txt"]
