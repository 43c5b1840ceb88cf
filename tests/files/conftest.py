from pathlib import Path

import pytest

from cpmi_fairseq.files.columns import Columns
from cpmi_fairseq.files.documents import DocumentFile
from cpmi_fairseq.files.layouts import layout_of
from cpmi_fairseq.files.whole_files import WholeFiles


@pytest.fixture(scope="session")
def samples():
    """The .docx, .xlsx and .pdf files here were written by LibreOffice 7; see make.sh."""
    return Path(__file__).with_name("samples")


@pytest.fixture
def read(tmp_path):
    """The documents of a file, which is written first if its content is given."""

    def documents(path, content=None, **columns):
        path = tmp_path / path
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(DocumentFile(path, columns=Columns(**columns)))

    return documents


@pytest.fixture
def read_whole(tmp_path):
    """The SourceFile of a file that is one document, which is written first if it is given."""

    def source_file(path, content=None):
        path = tmp_path / path
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return WholeFiles().read(path, path.name, layout_of(path))

    return source_file
