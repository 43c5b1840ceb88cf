"""One summary against several sources, and evidence that says where it stands."""

import csv
import io
import json
import re
import sys

import openpyxl
import pytest

from cpmi_fairseq import CpmiError, Detector, Document, Repairer, Summarizer
from cpmi_fairseq.files.documents import DocumentFile
from cpmi_fairseq.text.prose import as_prose, prose_of
from tests.conftest import ROOT
from tests.files import word_xml as word
from tests.files.pdf_makers import lines, write
from tests.stand_ins import load_instead
from tests.verifying.conftest import WordsOfTheSource

FERRY, ROOF = "The ferry sails twice daily.", "The roof leaks in winter."
SUMMARY = "The ferry sails daily. The roof leaks. Penguins dance."
PLACES = [
    {"source": "harbour.pdf", "page": 2, "heading": "Boats"},
    {"source": "notes/hall.docx", "heading": "Repairs"},
]


@pytest.fixture(autouse=True)
def detector(monkeypatch):
    found = Detector(WordsOfTheSource(), "words", 0.5)
    load_instead(monkeypatch, found)
    return found


@pytest.fixture(autouse=True)
def sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    second = [lines("Boats", size=20, font="Helvetica-Bold"), lines(FERRY, y=650)]
    write(tmp_path / "harbour.pdf", lines("Dredging starts in spring, and takes a year."), second)
    (tmp_path / "in" / "notes").mkdir(parents=True)
    body = word.styled("H1", "Repairs") + word.paragraph(ROOF)
    (tmp_path / "in" / "notes" / "hall.docx").write_bytes(word.docx(body))
    (tmp_path / "summary.txt").write_text(SUMMARY)
    return "harbour.pdf", "in", "--summary", "summary.txt"


def places(record):
    firsts = (each["evidence"][0] for each in record["sentences"][:2])
    return [{k: v for k, v in each.items() if k not in ("text", "start", "end")} for each in firsts]


def read_source(path):
    ((_, file),) = DocumentFile(path).as_sources()
    return file.text


def test_a_record_says_where_its_evidence_is(run_cpmi, sources):
    found, repaired = (json.loads(run_cpmi(verb, *sources).out) for verb in ("detect", "repair"))
    assert [each["supported"] for each in found["sentences"]] == [True, True, False]
    assert (found["id"], places(found), places(repaired)) == ("summary.txt", PLACES, PLACES)
    assert repaired["summary"] == "The ferry sails daily. The roof leaks."
    text, (_, hall) = repaired["document"], repaired["files"]
    assert text[hall["start"] : hall["end"]] == f"# Repairs\n\n{ROOF}"
    for span in (span for each in repaired["sentences"] for span in each["evidence"]):
        assert text[span["start"] : span["end"]] == span["text"]


def test_text_and_tables_say_it_too(run_cpmi, sources):
    where = "harbour.pdf, page 2, “Boats”"
    assert f"> {FERRY}  ({where})\n" in run_cpmi("detect", *sources, "--format", "text").out
    assert f"[1] {FERRY}  ({where})" in run_cpmi("repair", *sources, "--format=text", "--cite").out
    (repaired,) = csv.DictReader(io.StringIO(run_cpmi("repair", *sources, "--format", "csv").out))
    assert where in repaired["cited"]


def test_a_detections_table_places_the_worst_sentences_evidence(run_cpmi, sources, tmp_path):
    (tmp_path / "summary.txt").write_text("The ferry sank.")
    (row,) = csv.DictReader(io.StringIO(run_cpmi("detect", *sources, "--format", "csv").out))
    assert (row["evidence"], row["evidence_at"]) == (FERRY, "harbour.pdf, page 2, “Boats”")


def test_an_item_is_shown_with_its_lead_in(run_cpmi, tmp_path):
    (tmp_path / "lease.md").write_text("The tenant must not:\n\n- sublet\n- trade at night")
    (tmp_path / "summary.txt").write_text("They trade at night.")
    shown = run_cpmi("detect", "lease.md", "--summary", "summary.txt", "--format", "text").out
    assert "> The tenant must not: → trade at night  (lease.md)" in shown


def test_a_result_file_keeps_its_files_for_the_next_command(run_cpmi, sources):
    assert run_cpmi("repair", *sources, "-o", "repaired.jsonl").code == 0
    assert "nothing left" in run_cpmi("repair", *sources, "-o", "repaired.jsonl").err
    assert places(json.loads(run_cpmi("detect", "repaired.jsonl").out)) == PLACES


def test_a_record_whose_document_was_edited_claims_no_places(run_cpmi, sources, write_jsonl):
    record = json.loads(run_cpmi("repair", *sources).out)
    edited = write_jsonl([record | {"document": f"{ROOF} {record['document']}"}])
    assert not any("source" in each for each in places(json.loads(run_cpmi("detect", edited).out)))


@pytest.mark.parametrize("name", ["summary.docx", "summary.html", "summary.md", "-"])
def test_the_summary_is_any_document(run_cpmi, sources, tmp_path, monkeypatch, name):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SUMMARY.encode())))
    (tmp_path / "summary.docx").write_bytes(word.docx(word.paragraph(SUMMARY)))
    (tmp_path / "summary.html").write_text(f"<p>{SUMMARY}")
    (tmp_path / "summary.md").write_text(SUMMARY)
    assert json.loads(run_cpmi("detect", *sources[:3], name).out)["words"] == SUMMARY.split()


@pytest.mark.parametrize("given", [["."], ["summary.txt", "harbour.pdf", "./harbour.pdf", "in"]])
def test_a_summary_is_never_its_own_source(run_cpmi, given):
    found = json.loads(run_cpmi("detect", *given, "--summary", "summary.txt").out)
    assert not found["supported"] and len(found["files"]) == 2


def test_files_of_one_name_are_told_apart(run_cpmi, tmp_path):
    for folder, text in (("a", FERRY), ("b", ROOF)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "x.txt").write_text(text)
    found = json.loads(run_cpmi("detect", "a/x.txt", "b", "--summary", "summary.txt").out)
    assert places(found) == [{"source": "a/x.txt"}, {"source": "b/x.txt"}]


def test_what_a_reader_left_out_reaches_the_record(run_cpmi, tmp_path):
    (tmp_path / "page.html").write_text(f"<nav><a href=x>Home</a></nav><p>{FERRY}")
    for verb in ("detect", "repair"):
        done = run_cpmi(verb, "page.html", "--summary", "summary.txt")
        (warning,) = json.loads(done.out)["warnings"]
        assert warning.startswith("page.html: menus") and done.err.count(warning) == 1


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("harbour.pdf", "name its file with --summary"),
        ("harbour.pdf in", "name it with --summary FILE"),
        ("summary.txt --summary summary.txt", "no source besides the summary"),
        ("harbour.pdf --summary in", "is a folder"),
        ("harbour.pdf --summary gone.txt", "gone.txt: no such file"),
        ("harbour.pdf --summary found.jsonl", "is a table"),
        ("found.jsonl --summary summary.txt", "holds cpmi's own records"),
        ("harbour.pdf --summary summary.txt --column text", "no column to choose"),
        ("harbour.pdf --summary summary.txt -o summary.txt", "may not be the input"),
        ("harbour.pdf in --summary summary.txt -o in/found.jsonl", "lie inside it"),
        ("- --summary -", "only once"),
        ("big.txt big.md --summary summary.txt", "the sources, with big.md: over the limit"),
    ],
)
def test_bad_input_is_one_line(run_cpmi, sources, tmp_path, args, message):
    run_cpmi("detect", *sources, "-o", "found.jsonl")
    for name in ("big.txt", "big.md"):
        (tmp_path / name).write_text("word " * 120_000)
    done = run_cpmi("detect", *args.split())
    assert (done.code, done.out, done.err.count("\n")) == (2, "", 1) and message in done.err
    assert (tmp_path / "summary.txt").read_text() == SUMMARY


def test_a_document_may_be_a_list_of_texts(run_cpmi, write_jsonl, detector):
    texts, expected = ["", FERRY, f"# Repairs\n\n{ROOF}"], [{"source": 1}]
    expected.append({"source": 2, "heading": "Repairs"})
    table = write_jsonl([{"document": texts, "summary": SUMMARY}])
    assert places(json.loads(run_cpmi("detect", table).out)) == expected
    assert f"{FERRY}  (document[1])" in run_cpmi("detect", table, "--format", "text").out
    assert places(Repairer(detector).repair(texts, SUMMARY).to_json()) == expected
    for given in (texts, tuple(texts), Document("a", texts)):
        span = detector.check(given, SUMMARY).sentences[0].evidence[0]
        assert (span.source, "\n\n".join(texts)[span.start : span.end]) == (1, FERRY)
    with pytest.raises(CpmiError, match="text 1 of the list"):
        detector.check([FERRY, None], SUMMARY)


def test_a_summarizer_takes_a_list_and_is_fed_no_markdown(tiny_pair, tmp_path):
    summarizer = Summarizer.load(tiny_pair.model, lambda_=0)
    marked = "# Boats\n\nThe **ferry** sails [daily](http://example.org)."
    prose = "Boats\n\nThe ferry sails daily."
    files = {"a.md": marked, "a.txt": marked, "a.html": "<h1>Boats</h1>The ferry sails daily."}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    documents = [each for name in files for each in DocumentFile(tmp_path / name)]
    given = [*documents, prose, marked, prose.split("\n\n")]
    markdown, text, page, plain, raw, listed = summarizer.summarize(given)
    scores = [pytest.approx(each.logprob, abs=1e-4) for each in (markdown, page, listed)]
    assert scores == [plain.logprob] * 3 and text.logprob != scores[0]
    assert text.logprob == pytest.approx(raw.logprob, abs=1e-4) and markdown.document == marked


FIGURES = "| Item | Income | Spending |\n| --- | --- | --- |\n| Hall | | {0} |\n| Fete | {0} | |"


@pytest.mark.parametrize(
    ("content", "amount"),
    [
        ("Item,Income,Spending\nHall,,450\nFete,450,\n", "450"),
        ("\ufeffItem;Income;Spending\r\nHall;;4,50\r\n;;\r\nFete;4,50;\r\n", "4,50"),
        ('Item,Income,Spending\nHall,,"1,450"\nFete,"1,450"\n', "1,450"),
        ("sep=;\nItem;Income;Spending\n\nHall;;450\n\nFete;450;\n", "450"),
        (",Item,Income,Spending,\n,Hall,,450,\n,Fete,450,,\n", "450"),
        ("Item\tIncome\tSpending\nHall\t\t1,450\nFete\t1,450\t\n", "1,450"),
    ],
)
def test_a_table_as_a_source_keeps_its_columns(tmp_path, content, amount):
    (tmp_path / "a.csv").write_bytes(content.encode())
    assert read_source(tmp_path / "a.csv") == FIGURES.format(amount)


def test_a_workbook_as_a_source_is_read_as_it_is_shown(run_cpmi, tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Accounts"
    rows = [["Parish"], [], ["Item", "Income", "Spending"], ["Hall", None, 450], ["Fete", 450]]
    for row in [*rows, [], ["Fund", "Rate"], ["Roof", 0.05]]:
        sheet.append(row)
    sheet.merge_cells("A1:C1")
    sheet["B8"].number_format = "0%"
    book.save(tmp_path / "a.xlsx")
    second = "| Fund | Rate |\n| --- | --- |\n| Roof | 5% |"
    expected = f"# Accounts\n\nParish\n\n{FIGURES.format(450)}\n\n{second}"
    assert read_source(tmp_path / "a.xlsx") == expected
    (tmp_path / "summary.txt").write_text("The hall's spending was 450.")
    shown = run_cpmi("detect", "a.xlsx", "--summary", "summary.txt", "--format", "text").out
    assert "> | Item | Income | Spending | → | Hall | | 450 |  (a.xlsx, “Accounts”)" in shown
    sheet["B8"] = "=1/20"
    book.save(tmp_path / "a.xlsx")
    assert "cell B8: its formula" in run_cpmi("detect", "a.xlsx", "--summary", "summary.txt").err


def test_the_same_text_in_any_format_gives_the_same_summary(tiny_pair):
    reports = sorted((ROOT / "tests" / "files" / "samples").glob("report.*"))
    documents = [each for path in reports for each in DocumentFile(path)]
    assert len(documents) == 4 and len(set(map(prose_of, documents))) == 1
    records = Summarizer.load(tiny_pair.model, tiny_pair.lm).summarize(documents)
    assert len({tuple(record.tokens) for record in records}) == 1


@pytest.mark.parametrize(
    ("rows", "read"),
    [
        (
            "Sales,,Printed 3 May / Firm,Old,New / A,70,72 / B,1,2",
            "Sales, Printed 3 May. For Firm A, Old is 70",
        ),
        ("Made by,Ann / Date,2024-05-03 /  / Firm,Old,New / A,70,72", "For Firm A, Old is 70"),
        (
            "Name,Role,Town / Ann,Chair,Leeds /  / Bob,Clerk,York / Cy,Cook,Hull",
            "Name Cy, Role is Cook",
        ),
        ("Firm,2023,2024 /  / A,1950,2010 / B,1300,1400", "For Firm B, 2023 is 1300"),
        ("Firm,2023,2024 / A,1,2 /  / B,1950,2010 / C,1300,1400", "For Firm C, 2023 is 1300"),
        ("Firm,Old,New / A,1,2 /  / B,n/a,n/a / C,3,4", "For Firm C, Old is 3"),
        ("Firm,Old,New / A,1,2 /  / Others / B,USD 5,USD 6 / C,3,4", "For Firm C, Old is 3"),
        ("Firm,Old,New / A,1,2 /  / Staff / Site,Men,Women / C,3,4", "For Site C, Men is 3"),
        (",2023,,2024, / Firm,In,Out,In,Out / A,1,2,3,4", "2023 Out is 2, 2024 In is 3"),
        ("Firm,Old, / A,1,late / B,2,paid", "For Firm A, Old is 1"),
    ],
)
def test_titles_and_empty_rows_move_no_value_to_another_name(tmp_path, rows, read):
    (tmp_path / "a.csv").write_text(rows.replace(" / ", "\n"))
    assert read in as_prose(read_source(tmp_path / "a.csv")).replace("\n\n", ". ")


def test_an_open_quote_fuses_no_rows(tmp_path):
    (tmp_path / "a.csv").write_text('Item,Old,New\nTap,1,2\n"Big pipe,5,10\nValve,3,4\n')
    with pytest.raises(CpmiError, match="broken quoting"):
        read_source(tmp_path / "a.csv")


def test_an_earlier_verdict_in_the_folder_is_no_source(run_cpmi, sources, tmp_path):
    (tmp_path / "SUMMARY").write_text("Penguins dance.")
    for name in ("verdict.txt", "found.jsonl"):
        run_cpmi("detect", "harbour.pdf", "--summary", "SUMMARY", "-o", f"in/{name}")
    done = run_cpmi("detect", "in", "--summary", "SUMMARY")
    assert not json.loads(done.out)["supported"] and done.err.count("cpmi wrote it") == 2


FIRMS = [
    "# Acme Ltd\n\nAcme makes drills. The company owes debts of 4 million pounds.",
    "# Birch Ltd\n\nBirch makes saws. The company owes loans of 9 million euros.",
]


def test_every_command_holds_a_claim_to_its_own_file(run_cpmi, write_jsonl):
    row = {"document": FIRMS, "summary": "Acme owes loans of 9 million euros."}
    joined = write_jsonl([row | {"document": "\n\n".join(FIRMS)}], "joined.jsonl")
    apart, gate = write_jsonl([row]), ("--fail-on-unsupported", "-o", "found.jsonl")
    assert run_cpmi("detect", joined, *gate).code == 0
    assert run_cpmi("detect", apart, *gate).code == 2
    (sentence,) = json.loads(run_cpmi("detect", apart).out)["sentences"]
    assert not sentence["supported"] and {each["source"] for each in sentence["evidence"]} == {0}
    shown = (run_cpmi("evaluate", path, "--metrics", "factscore").out for path in (joined, apart))
    rows = [
        re.findall(r"(?m)^(?:factscore|Unsupported summaries) +([\d.]+)", each) for each in shown
    ]
    assert rows[0] == ["1.000", "0.000"] and rows[1][0] != "1.000" == rows[1][1]


def test_a_quote_does_not_give_one_firms_debt_to_another(detector):
    record = Repairer(detector).repair(
        FIRMS, "Birch makes saws. Acme owes debts of 5 million pounds."
    )
    assert record.summary == "Birch makes saws."
