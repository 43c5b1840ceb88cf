"""The text of a Word file, with its tracked changes accepted and without its comments."""

import re
import zipfile
from pathlib import Path

from cpmi_fairseq.core.records import MAX_DOCUMENT_CHARACTERS, too_long
from cpmi_fairseq.files.libraries import library, reading_as
from cpmi_fairseq.files.markup import parse_html, text_of
from cpmi_fairseq.files.packed import check_office_file, open_bytes

# Word spends up to 30 bytes of XML on a character, and parsing takes a second for each 2 MB.
_MAX_XML_BYTES = 32 * MAX_DOCUMENT_CHARACTERS
_TEXT_RUN = re.compile(rb"<w:t(?: [^<>]*)?>([^<]*)")
_NOTE_LINKS = "//a[starts-with(@href, '#footnote-') or starts-with(@href, '#endnote-')]"


def read_docx(path: Path, name: object) -> str:
    mammoth = library("mammoth", name)
    with reading_as("a Word file", name), open_bytes(path, name) as file:
        check_office_file(file, path, name)
        _check_length(zipfile.ZipFile(file), name)
        converted = mammoth.convert_to_html(
            file,
            convert_image=lambda image: [],
            include_embedded_style_map=False,
            external_file_access=False,
        )
        page = parse_html(converted.value, name)
        for link in page.xpath(_NOTE_LINKS):
            link.drop_tree()
        return text_of(page)


def _check_length(archive: zipfile.ZipFile, name: object) -> None:
    """Refuse a text that is far too long before the slow parsing."""
    parts = [each for each in archive.infolist() if each.filename.endswith(".xml")]
    if sum(part.file_size for part in parts) > _MAX_XML_BYTES:
        raise too_long(name)
    runs = (run for part in parts for run in _TEXT_RUN.findall(archive.read(part)))
    if sum(len(run.decode(errors="ignore")) for run in runs) > 2 * MAX_DOCUMENT_CHARACTERS:
        raise too_long(name)
