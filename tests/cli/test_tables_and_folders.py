"""The reader never guesses between two readings, and every command uses it."""

import csv
import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cpmi_fairseq import CpmiError, Document
from cpmi_fairseq.files.columns import Columns
from cpmi_fairseq.files.documents import DocumentFile


@pytest.fixture
def read(tmp_path):
    def documents(name, content, layout=None, **columns):
        (tmp_path / name).write_bytes(content.encode())
        return list(DocumentFile(tmp_path / name, layout, columns=Columns(**columns)))

    return documents


@pytest.mark.parametrize(
    ("content", "found"),
    [
        ("id,type,body\n1,note,Hello\n2,article,Some text\n", "'id', 'type', 'body'"),
        ("id,type,body\n\nb,article,Some text\n", "'id', 'type', 'body'"),
        (",type,body\nb,article,Some text\n", "'type', 'body'"),
        (",body\n0,text\n", "'body'"),
        ("body\narticle\nSome text\n", "'body'"),
        ("id;body\nb;Send a fax, text, or letter\n", "'id', 'body'"),
        ("May,,\nid,type,body\nb,article,Some text\n", "'id', 'type', 'body'"),
    ],
)
def test_a_data_row_is_never_taken_for_the_header(read, content, found):
    with pytest.raises(CpmiError, match=f"no column named document.*{found}.*--column"):
        read("a.csv", content)


def test_flags_choose_the_columns(summarize, tmp_path):
    (tmp_path / "a.csv").write_text("Key,type,Body,gist\nk,article,Some text,Some\n")
    flags = ("--column", "body", "--summary-column", "GIST", "--id-column", "key")
    (record,) = summarize(tmp_path / "a.csv", *flags).records
    assert (record["id"], record["document"], record["reference"]) == ("k", "Some text", "Some")
    for flag in ("--summary-column", "--id-column"):
        done = summarize(tmp_path / "a.csv", "--column", "body", flag, "gone")
        assert done.code == 2 and "no column named gone" in done.err and flag in done.err


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "document,text\nreport1.pdf,The real text.\n"),
        ("a.jsonl", '{"document": "report1.pdf", "text": "The real text."}\n'),
    ],
)
def test_two_columns_that_could_be_meant(read, name, content):
    with pytest.raises(CpmiError, match=r"'document' or 'text'; choose one with --column"):
        read(name, content)
    assert read(name, content, document="text") == [Document("0", "The real text.")]
    assert read(name, content, id="document") == [Document("report1.pdf", "The real text.")]


@pytest.mark.parametrize("header", ["text", "id\ttext"])
@pytest.mark.parametrize("first", ['"We will close," he said.', '"Closed"'])
def test_an_unquoted_tsv_keeps_its_quotes(read, header, first):
    texts = [first, "Plain, with a comma", 'The pipe is 12"']
    rows = [f"{n}\t{text}" if "\t" in header else text for n, text in enumerate(texts)]
    assert [each.text for each in read("a.tsv", "\n".join([header, *rows]))] == texts


def test_a_tsv_with_two_readings_is_refused(read):
    content = 'id\ttext\n1\t"We will close\n2\tThe pipe is 12"\n'
    with pytest.raises(CpmiError, match="--input-format unquoted-tsv"):
        read("a.tsv", content)
    assert len(read("a.tsv", content, "unquoted-tsv")) == 2
    assert len(read("a.tsv", content, "csv")) == 1


@given(
    st.lists(st.text('ab ",;|\n', min_size=1).map(lambda text: f"{text}.".strip()), min_size=1),
    st.sampled_from([("a.csv", ","), ("a.csv", ";"), ("a.tsv", "\t")]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_pythons_csv_writes_is_read_back(tmp_path_factory, texts, saved_as, quoting):
    path = tmp_path_factory.mktemp("table") / saved_as[0]
    with path.open("w", newline="") as file:
        writer = csv.writer(file, delimiter=saved_as[1], quoting=quoting)
        writer.writerows([("id", "text"), *enumerate(texts)])
    assert [document.text for document in DocumentFile(path)] == texts


def test_a_latin_1_file_name_is_written_and_resumed(summarize, run_cpmi, tmp_path):
    source, output = (tmp_path / os.fsdecode(name) for name in (b"caf\xe9.txt", b"\xe9.jsonl"))
    source.write_text("the river")
    assert summarize(source, "-o", output).code == 0
    assert json.loads(output.read_bytes())["id"] == "caf\\xe9.txt"
    assert "nothing left" in summarize(source, "-o", output).err
    assert "\\xe9" in run_cpmi("evaluate", output, "--metrics", "length").out


def test_marks_for_review_are_not_part_of_a_summary(run_cpmi, write_jsonl, tmp_path):
    source = write_jsonl([{"document": "Cats sleep all day.", "summary": "Cats sleep."}] * 2)
    (tmp_path / "marked.txt").write_text("[REVIEW] Cats sleep.\nCats sleep.\n")
    flags = ("--input", source, "--metrics", "rouge,length,copying", "--names", "a")
    done = run_cpmi("evaluate", tmp_path / "marked.txt", *flags)
    assert done.code == 0 and done.out == run_cpmi("evaluate", source, *flags).out
