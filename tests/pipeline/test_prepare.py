import csv
import json

import pytest

from cpmi_fairseq.corpus.moses_bpe import MosesWords
from cpmi_fairseq.corpus.tokenizer import load_tokenizer
from cpmi_fairseq.corpus.xsum import SPLIT_FILE
from cpmi_fairseq.files.documents import DocumentFile


@pytest.fixture
def prepare(run_cpmi, tmp_path):
    def run(folder, *flags, name="text", workers=1):
        done = run_cpmi("prepare", folder, "-o", tmp_path / name, "--workers", workers, *flags)
        done.folder = tmp_path / name
        done.lines = lambda file: (done.folder / file).read_bytes().decode().split("\n")[:-1]
        return done

    return run


def save_as_xsum(folder, pairs):
    (folder / "bbc").mkdir()
    for row in (row for rows in pairs.values() for row in rows):
        parts = {"URL": "x", "FIRST-SENTENCE": row["summary"], "RESTBODY": row["document"]}
        text = "".join(f"[SN]{name}[SN]\n{part}\n\n" for name, part in parts.items())
        (folder / "bbc" / f"{row['id']}.summary").write_text(text)
    keys = {"train": "train", "validation": "valid", "test": "test"}
    ids = {key: [row["id"] for row in pairs[split]] for key, split in keys.items()}
    (folder / SPLIT_FILE).write_text(json.dumps(ids))


def save_as_cnndm_csv(folder, pairs):
    for split, name in (("train", "train"), ("valid", "Validation"), ("test", "test")):
        with (folder / f"{name}.csv").open("w", encoding="utf-8-sig", newline="") as file:
            rows = [row.values() for row in pairs[split]]
            csv.writer(file, delimiter=";").writerows([["id", "Article", "Highlights"], *rows])


def save_as_lines(folder, pairs):
    for split, name in (("train", "train"), ("valid", "val"), ("test", "test")):
        for side, key in (("source", "document"), ("target", "summary")):
            (folder / f"{name}.{side}").write_text("".join(r[key] + "\r\n" for r in pairs[split]))


@pytest.mark.parametrize("save", [save_as_xsum, save_as_cnndm_csv, save_as_lines])
def test_every_layout_gives_the_same_files(prepare, corpus, pairs, tmp_path, save):
    (tmp_path / "other").mkdir()
    save(tmp_path / "other", pairs)
    expected, got = prepare(corpus), prepare(tmp_path / "other", name="again")
    for name in ("bpecodes", "train.source", "valid.target", "test.source", "train.lm"):
        assert got.lines(name) == expected.lines(name) != []
    assert got.lines("train.lm") == got.lines("train.source") + got.lines("train.target")


def test_workers_change_nothing(prepare, corpus):
    one, two = prepare(corpus), prepare(corpus, name="two", workers=2)
    assert all(one.lines(path.name) == two.lines(path.name) for path in one.folder.iterdir())


@pytest.mark.parametrize("kind", ["moses", "gpt2"])
def test_sources_and_targets_never_slip(prepare, corpus, tiny_pair, kind):
    rows = [("a\rb", "one"), ("", "two"), ("c\u2028d\x85e\nf", "three")]
    for split in ("train", "test"):
        lines = (json.dumps({"document": text, "summary": summary}) for text, summary in rows)
        (corpus / f"{split}.jsonl").write_text("\n".join(lines))
    done = prepare(corpus, *(("--tokenizer-from", tiny_pair.model) if kind == "gpt2" else ()))
    tokenizer = load_tokenizer(kind, done.folder)

    def read(split):
        sides = (done.lines(f"{split}.{side}") for side in ("source", "target"))
        return [[tokenizer.decode(s.split()) for s in pair] for pair in zip(*sides, strict=True)]

    assert read("test") == [["a b", "one"], ["", "two"], ["c d e f", "three"]]
    assert read("train") == [["a b", "one"], ["c d e f", "three"]]
    assert "1 left out" in done.err


def test_sides_of_unequal_length_are_refused(prepare, pairs, tmp_path):
    save_as_lines(tmp_path, pairs)
    (tmp_path / "val.target").write_text("one\n")
    done = prepare(tmp_path)
    assert done.code == 2 and "val.target" in done.err and not done.folder.exists()


@pytest.mark.parametrize("by", ["bbcid", "id"])
def test_holding_articles_out(prepare, corpus, pairs, tmp_path, write_jsonl, by):
    held = [{**row, "document": "a copy with other text"} for row in pairs["test"][2:5]]
    (tmp_path / "spans.csv").write_text("bbcid,x\n" + "".join(f"{r['id']},x\n" for r in held))
    done = prepare(
        corpus, "--hold-out", tmp_path / "spans.csv" if by == "bbcid" else write_jsonl(held)
    )
    ids = [row["id"] for row in held]
    assert [each.id for each in DocumentFile(done.folder / "held-out.jsonl")] == ids
    assert len(done.lines("test.source")) == 5


@pytest.mark.parametrize("text", ['Don\'t pay AT&T "£5".', "A </s> or <pad> is text, 3.5% of it."])
def test_moses_and_bpe_round_trip(prepare, corpus, text):
    tokenizer = load_tokenizer("moses", prepare(corpus, "--bpe-merges", 20).folder)
    symbols = tokenizer.encode(text)
    assert any(symbol.endswith("@@") for symbol in symbols)
    assert not {"</s>", "<pad>"} & set(symbols)
    if "<" in text:
        assert tokenizer.decode(symbols).replace(" ", "") == text.replace(" ", "")
    else:
        assert tokenizer.decode(symbols) == text


def test_the_faster_moses_is_stock_moses():
    from sacremoses import MosesTokenizer

    text = "Mr. Smith paid $3.50 in the U.S. on Jan. 5. then he didn't. No. 7 won, e.g. here."
    assert MosesWords().encode(text) == MosesTokenizer("en").tokenize(text)
