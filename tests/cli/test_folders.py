"""A command reads a folder's documents, and says what it left out."""

import shutil
import sys
from pathlib import Path

from tests.files.word_xml import docx, paragraph

SAMPLES = Path(__file__).parent.parent / "files" / "samples"
WITH_A_COMMENT = docx(paragraph("the river"), comments='<w:comment w:id="0"/>')


def test_only_a_folders_documents_are_read(summarize, tmp_path):
    folder = tmp_path / "mail"
    (folder / "inner").mkdir(parents=True)
    for name in ("a.txt", "inner/b.story", "desktop.ini", "a.txt~"):
        (folder / name).write_text("the river")
    (folder / "Thumbs.db").write_bytes(b"\xd0\xcf\x11\xe0\0")
    (folder / "linked").symlink_to(folder / "inner")
    done = summarize(folder)
    assert [record["id"] for record in done.records] == ["a.txt", "inner/b.story"]
    assert "skipped 4 in" in done.err and "linked (a linked folder)" in done.err


def test_faulty_files_are_skipped_only_on_request(summarize, tmp_path):
    shutil.copy(SAMPLES / "locked.pdf", tmp_path)
    (tmp_path / "cut.docx").write_bytes(WITH_A_COMMENT[:300])
    (tmp_path / "letter").write_text(r"{\rtf1\ansi the river}")
    (tmp_path / "whole.docx").write_bytes(WITH_A_COMMENT)
    refused = summarize(tmp_path)
    assert (refused.code, refused.err.count("\n")) == (2, 1) and "--skip-unreadable" in refused.err
    done = summarize(tmp_path, "--skip-unreadable")
    assert [record["id"] for record in done.records] == ["whole.docx"]
    assert done.err.count("cpmi: left out") == 3 and "locked.pdf: is locked" in done.err
    assert "whole.docx: comments were not read (1)" in done.err


def test_a_single_files_warnings_are_shown(summarize, tmp_path):
    (tmp_path / "a.docx").write_bytes(WITH_A_COMMENT)
    assert "a.docx: comments were not read (1)" in summarize(tmp_path / "a.docx").err


def test_a_missing_extra_is_named_and_never_skipped(run_cpmi, tmp_path, monkeypatch):
    shutil.copy(SAMPLES / "report.html", tmp_path)
    monkeypatch.setitem(sys.modules, "selectolax.lexbor", None)
    done = run_cpmi("summarize", tmp_path, "--skip-unreadable")
    assert (done.code, done.err.count("\n")) == (2, 1) and "cpmi-fairseq[files]" in done.err
