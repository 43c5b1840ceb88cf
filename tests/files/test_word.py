"""A Word file gives what Word shows, and says what it holds besides."""

import io
import zipfile

import pytest

from cpmi_fairseq import CpmiError
from tests.files.word_cases import CASES
from tests.files.word_xml import (
    docx,
    drawing,
    field,
    item,
    list_kind,
    list_of_kind,
    paragraph,
    run,
)

LEASE = """\
Draft of 4 May

# Lease

The hall has 90 m² and seats 48¹.

1. The rent is 200.

The tenant may sublet.

Keys are at the desk.

2. Term
   - 2.1 It ends
     - (a) on notice
     - (b) on sale

Each pays 1/3 of this:

| Room | Heat | Light |
| --- | --- | --- |
| Hall | | 45 |
| Hall | Free | Free |

¹ Counted in March."""


def edited(content, old, new):
    saved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(saved, "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return saved.getvalue()


@pytest.mark.parametrize("case", CASES)
def test_what_word_shows(read_whole, case):
    content, markdown = CASES[case]
    file = read_whole("a.docx", content)
    assert (file.text, file.is_markdown, file.warnings) == (markdown, True, ())


def test_what_libreoffice_writes(read_whole, samples):
    file = read_whole(samples / "lease.docx")
    assert (file.text, file.warnings) == (LEASE, ())


def test_the_strict_standard_reads_alike(read_whole, samples):
    usual = b"http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    strict = b"http://purl.oclc.org/ooxml/wordprocessingml/main"
    content = edited((samples / "lease.docx").read_bytes(), usual, strict)
    assert read_whole("a.docx", content).text == LEASE


def test_headers_and_footers_stand_once_without_page_numbers(read_whole):
    section = (
        '<w:sectPr><w:headerReference w:type="default" r:id="header"/>'
        '<w:footerReference w:type="default" r:id="footer"/></w:sectPr>'
    )
    content = docx(
        paragraph("One.", look=section) + paragraph("Two.") + section,
        header=paragraph("Acme, 2020"),
        footer=paragraph("Draft 3 ", "Page ", field("PAGE", run("1"))),
    )
    assert read_whole("a.docx", content).text == "Acme, 2020\n\nOne.\n\nTwo.\n\nDraft 3"


def test_struck_text_does_not_join_the_numbers_around_it(read_whole):
    content = docx(
        paragraph("5", run(" or 6 ", "<w:strike/>"), "7", run(" or 8", "<w:strike/>"), ".")
    )
    assert read_whole("a.docx", content).text == "5 7."


@pytest.mark.parametrize(
    ("body", "warning"),
    [
        (paragraph(f"<w:r>{drawing('<c:chart/>')}</w:r>"), "charts were not read (1)"),
        (paragraph("<w:r><w:object><w:OLEObject/></w:object></w:r>"), "embedded objects were"),
        ('<w:altChunk r:id="a"/>', "embedded documents were"),
        (paragraph(field(r"EQ \f(1,3)")), "fields that only Word can compute were"),
        (paragraph('<w:r><w:sym w:font="Webdings" w:char="F061"/></w:r>'), "symbols that"),
        (item("Rent"), "its numbering in the format hebrew1 is written as 1, 2, 3"),
    ],
)
def test_what_is_not_read_is_named(read_whole, body, warning):
    numbering = list_kind(0, ("hebrew1", "%1.")) + list_of_kind(1, 0)
    (given,) = read_whole("a.docx", docx(paragraph("Text.") + body, numbering=numbering)).warnings
    assert given.startswith(warning)


def test_entities_are_refused(read_whole):
    declared = b'<!DOCTYPE x [<!ENTITY a "b">]><w:document '
    with pytest.raises(CpmiError, match="declares a document type"):
        read_whole("a.docx", edited(docx(paragraph("Text.")), b"<w:document ", declared))
