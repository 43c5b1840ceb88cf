"""Files that are one document each: their kinds, their limits and their faults."""

import base64
import gzip

import pytest

from cpmi_fairseq import CpmiError
from cpmi_fairseq.core.source_files import SourceFile
from cpmi_fairseq.files.documents import DocumentFile
from cpmi_fairseq.files.whole_files import WholeFiles
from tests.files.word_xml import cell, docx, paragraph, row, table

CUE = "00:00:01.000 --> 00:00:02.000\nSome words here.\n\n"
TOO_LONG = "limit of 1,000,000"
FAULTS = {
    "long.html": (lambda _: "<p>Some words here." * 200_000, TOO_LONG),
    "huge.html": (lambda _: " " * 32_000_001, "limit of 32 MB"),
    "merged.html": (lambda _: "<table><td>a<td colspan=999 rowspan=0>b" + "<tr>" * 9999, TOO_LONG),
    "app.html": (lambda _: "<div id=root></div><script>start()</script>", "holds no text"),
    "deep.html": (lambda _: "<div>" * 500 + "End", "limit of 400 levels"),
    "deeper.html": (lambda _: "<div>" * 500_000, "limit of 400 levels"),
    "binary.html": (lambda _: b"\x89PNG\0\0", "NUL bytes"),
    "locked.docx": (lambda _: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504), "is locked"),
    "cut.docx": (lambda samples: (samples / "report.docx").read_bytes()[:3000], "is damaged"),
    "sheet.docx": (lambda samples: (samples / "tickets.xlsx").read_bytes(), "not a Word file"),
    "long.docx": (lambda _: docx(paragraph("a " * 1_500_000)), TOO_LONG),
    "merged.docx": (
        lambda _: docx(table(row(cell("a", '<w:gridSpan w:val="999999999"/>')))),
        TOO_LONG,
    ),
    "huge.docx": (lambda _: docx(paragraph(" " * 65_000_000)), "unpacks past"),
    "huge.txt.gz": (lambda _: gzip.compress(b"\n" * 65_000_000, 1), "unpacks past"),
    "cut.txt.gz": (lambda _: gzip.compress(b"Some text.")[:-9], "is damaged"),
    "long.vtt": (lambda _: "WEBVTT\n\n" + CUE * 300_000, TOO_LONG),
    "prose.vtt": (lambda _: "Some words here.", "not a file of subtitles"),
    "prose.srt": (lambda _: "Some words here.", "holds no text"),
    "long.eml": (lambda _: "Subject: A\n\n" + "Some words here.\n" * 70_000, TOO_LONG),
    "prose.eml": (lambda _: "Some words here.", "is not a mail"),
    "old.doc": (lambda _: b"\xd0\xcf\x11\xe0", "save it as .docx"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_faulty_file_is_named_with_the_cause(read, samples, name):
    content, cause = FAULTS[name]
    with pytest.raises(CpmiError, match=f"{name}: .*{cause}"):
        read(name, content(samples))


@pytest.mark.parametrize(("name", "is_markdown"), [("a.txt", False), ("a.md", True)])
def test_text_and_markdown_are_not_rewritten(read_whole, name, is_markdown):
    file = read_whole(name, "\ufeff\n# A  *b*\r\n\r\n\r\n<s>1</s>\t2\r\n")
    assert file == SourceFile("# A  *b*\n\n\n<s>1</s>\t2", is_markdown=is_markdown)


def test_a_file_is_extracted_once_and_kept_whole(tmp_path):
    path, files = tmp_path / "a.docx.gz", WholeFiles()
    path.write_bytes(gzip.compress(docx(paragraph("Text."), comments="<w:comment/>")))
    expected = SourceFile("Text.", is_markdown=True, warnings=("comments were not read (1)",))
    assert files.read(path, "a", "docx") == expected
    path.unlink()
    assert files.read(path, "a", "docx") == expected
    assert files.warnings == ["a: comments were not read (1)"]


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (r"{\rtf1\ansi Text}", "RTF"),
        ('\ufeff<?xml version="1.0"?><a>Text</a>', "HTML or XML"),
        ("Saved: <p>One</p>\n<p><b>Two</b></p>", "HTML or XML"),
        ('[\n {"picture": "iVBOR"}]', "JSON"),
        ("[137, 80, 78]", "JSON"),
        (base64.encodebytes(bytes(range(256))).decode(), "encoded data"),
        ("%PDF-1.7", "a PDF"),
        ("PK\3\4", "binary data"),
        (f"1\n{CUE}", "subtitles"),
        ("Subject: A\nMIME-Version: 1.0\n\nText", "a mail"),
        ("% A paper\n\\documentclass{article}", "LaTeX"),
    ],
)
def test_an_unknown_kind_that_is_not_plain_text_is_refused(tmp_path, content, kind):
    (tmp_path / "a.dat").write_bytes(content.encode())
    with pytest.raises(CpmiError, match=f"a.dat: is of no known kind, and holds {kind}"):
        list(DocumentFile(tmp_path))


@pytest.mark.parametrize(
    "text",
    [
        "[1] A note.",
        "[SN]URL[SN]",
        "<Ana> 3 < 5\n<Bo> Yes",
        "{Draft} A",
        "From: Ana\fPage 2",
        "<unk> a",
    ],
)
def test_an_unknown_kind_that_is_plain_text_is_read(tmp_path, text):
    (tmp_path / "a.story").write_bytes(text.encode())
    assert [each.text for each in DocumentFile(tmp_path)] == [text]


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("exponent.docx", "held 10⁵ bacteria"),
        ("note-mark.html", "housed 48² families"),
        ("struck.html", "The price is $300. The tenant may sublet. The fee is 200."),
        ("struck.docx", "The tenant may sublet.$"),
        ("equation.docx", "receives 1/3 of the estate"),
        ("fields.docx", "Pay $4,500 to Acme Ltd by Friday."),
        ("clauses.docx", "2. Deposit\n\nIt is 500.\n\n3. Term"),
        ("empty-cells.docx", "| Hall | | 450 |"),
        ("dialog-open.html", "will take a year.\n\nWe value"),
        ("questions.html", "Can I get a refund?\n\nNo."),
        ("commented-charset.html", "café costs £5"),
        ("gb2312.html", "市长陈镕今天"),
        ("meeting.vtt", "\nTom Okafor: I rang the hauliers and they can do the twelfth of May.\n"),
        ("quoted-printable.eml", "replacing all the slates is £12,400"),
    ],
)
def test_the_shared_documents(read_whole, shared_data, name, shown):
    file = read_whole(shared_data / "documents" / name)
    assert shown in f"{file.text}$" and not file.warnings
