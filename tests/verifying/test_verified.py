"""`verified` and `whole` on small models of each kind."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cpmi_fairseq import Document, Record, Summarizer
from cpmi_fairseq.decoding.generator import CpmiGenerator
from cpmi_fairseq.decoding.requests import Request
from cpmi_fairseq.engine.batching import batches
from cpmi_fairseq.files.results import read_results
from cpmi_fairseq.text.segments import segments
from cpmi_fairseq.text.transcripts import tidied
from cpmi_fairseq.verifying.drafts import Correction, Draft
from cpmi_fairseq.writers.choosing import Candidate, choose
from cpmi_fairseq.writers.splitting import split
from cpmi_fairseq.writers.whole import WholeWriter
from cpmi_fairseq.writers.writer import Assignment
from tests.families.conftest import save_family
from tests.tiny_models import sentences


def prose(count, seed):
    return " ".join(each.capitalize() for each in sentences(count, seed, shortest=6, longest=12))


DOCUMENTS = [prose(3, seed) for seed in range(4)]
LONG = "\n\n".join(prose(3, seed) for seed in range(12))


@pytest.fixture(scope="module", params=["bart", "flan", "mbart", "llama"])
def model(request, tiny_pair, tmp_path_factory):
    if request.param == "bart":
        return tiny_pair.model
    return save_family(tmp_path_factory.mktemp("model"), request.param).folder


def test_a_model_that_writes_nonsense_ends_up_quoting(model, detector):
    summarizer = Summarizer.load(model, preset="verified", max_len=30, beam=2)
    *records, empty = summarizer.summarize([*DOCUMENTS, ""])
    assert (empty.summary, empty.sentences) == ("", [])
    for record in records:
        assert record.summary and record.summary in record.document
        assert record.sentences[-1]["quoted"] and not record.unfinished
        assert record.summary == summarizer.summarize([record.document])[0].summary
        (draft,) = summarizer.summarize([record.document], preset="beam")
        assert (record.tokens, record.logprob, record.original) == ([], [], draft.summary)
        assert [each["tokens"] for each in record.drafts] == [draft.tokens]
        assert record.written("logprob") == pytest.approx(draft.logprob, abs=1e-4)


def test_a_summary_that_passes_is_beam_searchs(tiny_pair, detector, monkeypatch):
    monkeypatch.setattr("cpmi_fairseq.verifying.checking.is_finished", lambda _: True)
    summarizer = Summarizer.load(tiny_pair.model, lambda_=0, max_risk=1)
    (plain,) = summarizer.summarize(DOCUMENTS[:1])
    (checked,) = summarizer.summarize(DOCUMENTS[:1], preset="verified")
    assert (checked.summary, checked.score, checked.changes) == (plain.summary, plain.score, [])
    assert len(detector.scorer.checked) == len(checked.sentences) == 1


@pytest.mark.parametrize("model", ["llama"], indirect=True)
def test_a_chat_model_is_asked_to_correct_by_the_evidence(model, detector, monkeypatch):
    summarizer = Summarizer.load(model, words=20, max_len=5)
    (failed,) = detector.check("The river will close.", "The river will open.").sentences
    read, write = [], CpmiGenerator.write
    monkeypatch.setattr(
        CpmiGenerator, "write", lambda g, asked: read.extend(asked) or write(g, asked)
    )
    draft = Draft(Document("", DOCUMENTS[0]), Record("", ""))
    asked = [Correction(draft, failed.text, "", objection=each) for each in (None, failed)]
    assert summarizer.writer().correct(asked)[0] == []
    list(summarizer.writer().draft([Assignment(Document("", "A river."))]))
    corrected, drafted = (
        summarizer._decoders.models.vocabulary.text(e.source.tokens) for e in read
    )
    assert "The river will close." in corrected and "20 words" not in corrected
    assert "at most 20 words" in drafted


@pytest.mark.parametrize("model", ["bart", "flan", "mbart"], indirect=True)
def test_a_rewrite_keeps_its_opening_and_avoids_the_barred_word(model):
    writer = Summarizer.load(model, lambda_=0, beam=2).writer()
    draft = Draft(Document("", DOCUMENTS[0]), Record("", ""))
    asked = Correction(draft, "", "The river will close. ", "The new school", ["Zebra"])
    (written,) = writer.correct([asked])
    assert written and all(sentence.startswith("The new school") for sentence in written)
    (barred,) = writer._correction_request(asked).barred
    assert writer._models.vocabulary.text(barred) == "Z"


def test_a_correction_encodes_no_source_again(tiny_pair, detector, monkeypatch):
    monkeypatch.setattr("cpmi_fairseq.verifying.checking.is_finished", lambda _: True)
    summarizer = Summarizer.load(tiny_pair.model, preset="verified", max_len=30, beam=2)
    (stepper,) = summarizer._decoders.models.summarizers
    encode, encoded, write, searches = stepper._encode, [], CpmiGenerator.write, []
    monkeypatch.setattr(stepper, "_encode", lambda some: encoded.extend(some) or encode(some))
    monkeypatch.setattr(CpmiGenerator, "write", lambda *given: searches.append(1) or write(*given))
    summarizer.summarize(DOCUMENTS)
    assert len(searches) > 1 and len(encoded) == len(DOCUMENTS) and stepper.remembered is None


class LastSentences:
    """A writer with no model: it copies a text's last sentence, and counts words for tokens."""

    room, max_len = 40, 30

    def count_tokens(self, text):
        return len(text.split())

    def fits(self, document):
        return self.count_tokens(document.text) <= self.room

    def __init__(self, batch_size=1):
        self.batch_size, self.batches = batch_size, []

    def draft(self, assignments):
        for batch in batches(assignments, lambda _: 1, self.batch_size):
            self.batches.append(len(batch))
            texts = (segments(each.part or each.document.text)[-1].text for each in batch)
            yield [
                Draft(each.document, Record("", text))
                for each, text in zip(batch, texts, strict=True)
            ]

    def correct(self, corrections):
        return [[each.part] for each in corrections]

    def describe(self):
        return {}


def test_a_long_document_needs_only_text_from_a_writer():
    writer = WholeWriter(LastSentences())
    (short,), (long,) = writer.draft(
        Assignment(Document("", each)) for each in ("It rose. It fell.", LONG)
    )
    assert short.summary == "It fell." and 0 < len(long.summary.split()) <= 30
    asked = [Correction(long, each.text, "") for each in segments(long.summary)]
    for correction, (part,) in zip(asked, writer.correct(asked), strict=True):
        assert correction.sentence in part and len(part.split()) <= 40


class Parts(dict):
    def put(self, key, record, done, total):
        self[key] = record


@given(st.lists(st.integers(1, 12), max_size=6), st.integers(1, 7), st.data())
def test_parts_share_full_batches_and_any_of_them_may_be_stored(lengths, batch_size, data):
    asked = [Assignment(Document("", prose(size, seed))) for seed, size in enumerate(lengths)]
    store = Parts()
    alone = [next(WholeWriter(LastSentences(), store).draft([each]))[0] for each in asked]
    lost = [key for key in list(store) if data.draw(st.booleans()) and store.pop(key)]
    writer = LastSentences(batch_size)
    assert [each for batch in WholeWriter(writer, store).draft(asked) for each in batch] == alone
    assert set(writer.batches[:-1]) <= {batch_size}
    assert sum(writer.batches) == len(lost) + sum(writer.fits(each.document) for each in asked)


def test_a_rewrite_stops_once_its_sentence_is_over(tiny_pair):
    summarizer = Summarizer.load(tiny_pair.model, lambda_=0)
    generator = summarizer._decoders.text_generator(summarizer.settings)
    source = generator.models.source_format.wrap(DOCUMENTS[0])
    prefix = generator.models.encode_summary("The river will close. A")
    request = Request(source, len(prefix), 60, prefix=prefix, sentence_from=0)
    assert generator.write([request])[0][0]["tokens"].tolist() == [0, *prefix, 2]


@given(st.integers(0, 50), st.integers(40, 200), st.sampled_from([" ", "\n", "\n\n"]))
def test_parts_fit_and_hold_every_sentence_whole(seed, room, gap):
    text = gap.join(prose(2, seed + n) for n in range(20))
    parts = split(text, lambda each: len(each.split()), room)
    assert max(len(part.split()) for part in parts) <= room
    assert [s.text for part in parts for s in segments(part)] == [s.text for s in segments(text)]


def test_parts_end_before_a_heading_and_split_a_huge_word():
    sections = [f"# Part {name}\n\n{prose(4, 1)}\n\n{prose(2, 2)}" for name in "ABC"]
    room = len(sections[0].split()) + 25
    parts = split("\n\n".join(sections), lambda each: len(each.split()), room)
    assert parts == [section.removeprefix("# ") for section in sections]
    assert "".join(split("x" * 1000, len, 100)) == "x" * 1000


def test_the_choice_is_in_order_spread_and_without_repeats():
    texts = [
        "Rivers flood towns.",
        "Towns rivers flood.",
        "Rivers rise.",
        "Schools shut.",
        "Prices fell.",
    ]
    assert choose(" ".join(texts), [Candidate(text, 5) for text in texts], room=15) == [0, 2, 4]


@given(st.integers(0, 1000), st.integers(21, 60))
def test_the_choice_draws_on_three_quarters_whenever_that_fits(seed, room):
    pick = random.Random(seed)
    # The first quarter's words are by far the most frequent.
    texts = [f"Flood river bridge storm {n}." for n in range(100, 104)]
    texts += [f"Entry {n} is {n + 100}." for n in range(104, 116)]
    document = " ".join(text.ljust(29) for text in texts)
    sizes = [7 if n % 4 == 3 else pick.randint(7, 20) for n in range(16)]
    chosen = choose(document, list(map(Candidate, texts, sizes)), room)
    assert sum(sizes[place] for place in chosen) <= room
    assert len({place // 4 for place in chosen}) >= 3


def test_an_opening_sentence_may_be_quoted_and_gets_no_figures(tiny_pair):
    summarizer = Summarizer.load(tiny_pair.model, lambda_=0, max_source_tokens=150, max_len=60)
    (record,) = summarizer.summarize([LONG], whole=True)
    first = segments(record.summary)[0].text
    assert first in [each.text for each in segments(LONG)[:3]]
    parts = split(LONG, summarizer.writer().count_tokens, 148)
    assert record.tokens == record.logprob == []
    assert [each["tokens"] for each in record.drafts] == [
        each.tokens for each in summarizer.summarize(parts)
    ]


def test_an_opening_sentence_that_is_too_long_is_not_quoted(tiny_pair):
    summarizer = Summarizer.load(tiny_pair.model, lambda_=0, max_source_tokens=150, max_len=4)
    (record,) = summarizer.summarize([LONG], whole=True)
    written = {word for each in record.drafts for word in each["summary"].split()}
    assert record.summary and set(record.summary.split()) <= written


@pytest.mark.parametrize(
    "stranded",
    [
        "They flood towns.",
        "Some were flood towns.",
        "Table 8 lists flood towns.",
        "Rivers flood those towns.",
    ],
)
def test_a_sentence_that_points_to_nothing_is_not_chosen(stranded):
    texts = ["Prices fell.", stranded, "This report examines prices."]
    candidates = [Candidate(text, 5, str(part)) for part, text in enumerate(texts)]
    document = "Rivers flood towns. " * 9 + " ".join(texts)
    assert choose(document, candidates, room=15) == [0, 2]
    assert choose(document, candidates, room=5) == [2]


def test_a_sentence_and_its_shortened_copy_are_not_both_chosen():
    texts = [
        "The council approved the plan after a long and bitter debate.",
        "The council approved the plan.",
    ]
    for sizes in ((40, 1), (1, 1)):
        assert len(choose(texts[0], list(map(Candidate, texts, sizes)), room=50)) == 1


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        (
            "B: {vocalsound} Um , so the the case is uh 5 um thick .",
            "B: so the case is 5 um thick.",
        ),
        ("B: We went to the ER , [inaudible] , didn't we ?", "B: We went to the ER, didn't we?"),
        ("B: Mm-hmm . {gap}\nA: Next.", "A: Next."),
        ("B: Um,\nI disagree.", "B: I disagree."),
        ("B: Did you sign?\nA: Uh-huh.", None),
        ("B: Uh-oh, it had had .5 volts (roughly), five mm off, on dd/mm/yyyy.", None),
        ("B: Give vitamin A a try, and add it to to-do lists" + "," * 5000 + "x", None),
    ],
    ids=range(7),
)
def test_a_transcript_loses_its_hesitations_and_nothing_else(turns, expected):
    opening = "A: Hello.\nB: Hello.\nA: Let us {}begin.\n"
    assert tidied(opening.format("uh ") + turns) == opening.format("") + (expected or turns)


@pytest.mark.parametrize(
    "text",
    ["Unit: mm\nMaker: Uh Ltd\nSize: 5 , um", "A: Er kommt um 5 .\nB: Um 5 ?\nA: Ja .\nB: Gut ."],
)
def test_other_texts_are_not_tidied(text):
    assert tidied(text) == text


def test_whole_reads_every_part_and_leaves_a_short_document_alone(model, monkeypatch):
    summarizer = Summarizer.load(
        model, lambda_=0, max_source_tokens=150, max_len=25, name_penalty=1
    )
    cut, short = summarizer.summarize([LONG, DOCUMENTS[0]])
    read, write = [], CpmiGenerator.write
    monkeypatch.setattr(
        CpmiGenerator, "write", lambda g, asked: read.extend(asked) or write(g, asked)
    )
    whole, same = summarizer.summarize([LONG, DOCUMENTS[0]], whole=True)
    assert (same.tokens, same.risk) == (short.tokens, short.risk)
    assert cut.truncated and not whole.truncated and whole.summary
    assert max(len(each["tokens"]) for each in whole.drafts) <= 26
    text_of = summarizer._decoders.models.vocabulary.text
    seen = " ".join(text_of(each.source.tokens) for each in read if each.source.text == LONG)
    assert all(sentence.text in seen for sentence in segments(LONG))


def test_verified_checks_a_long_document_against_all_of_it(tiny_pair, detector):
    options = {"preset": "verified", "max_source_tokens": 100, "max_len": 60}
    (record,) = Summarizer.load(tiny_pair.model, **options).summarize([LONG])
    assert record.sentences and not record.truncated
    for span in (span for sentence in record.sentences for span in sentence["evidence"]):
        assert LONG[span["start"] : span["end"]] == span["text"]


def test_a_killed_run_keeps_the_parts_that_it_wrote(
    tiny_pair, run_cpmi, write_jsonl, tmp_path, monkeypatch
):
    flags = (
        "--model",
        tiny_pair.model,
        "--lambda",
        0,
        "--max-source-tokens",
        100,
        "--batch-size",
        1,
    )
    command = ("summarize", write_jsonl([{"document": LONG}]), *flags)
    assert "1 truncated (--whole" in run_cpmi(*command).err
    calls, write = [], CpmiGenerator.write

    def dying(generator, requests):
        calls.append(requests)
        if len(calls) == 4:
            raise KeyboardInterrupt
        return write(generator, requests)

    monkeypatch.setattr(CpmiGenerator, "write", dying)
    assert run_cpmi(*command, "--whole", "-o", tmp_path / "a.jsonl").code == 130
    assert run_cpmi(*command, "--whole", "-o", tmp_path / "a.jsonl").code == 0
    resumed = len(calls)
    assert run_cpmi(*command, "--whole", "-o", tmp_path / "b.jsonl").code == 0
    assert resumed == len(calls) - resumed + 1
    assert list(read_results(tmp_path / "a.jsonl")) == list(read_results(tmp_path / "b.jsonl"))
    assert not list(tmp_path.glob("*.pieces"))


def test_text_output_marks_quotes_and_cites(tiny_pair, detector, run_cpmi, write_jsonl):
    command = ("summarize", write_jsonl([{"document": DOCUMENTS[0]}]), "--model", tiny_pair.model)
    result = run_cpmi(*command, "--preset", "verified", "--cite")
    summary, citation, change, _ = result.out.strip().splitlines()[:4]
    assert change.startswith("  quoted: ")
    assert summary == f"[REVIEW] «{citation.removeprefix('  [1] ')}» [1]"
    assert "1 quoted" in result.err
    assert "--cite needs checking" in run_cpmi(*command, "--lambda", 0, "--cite").err


def test_list_markers_and_indentation_count_towards_a_parts_size():
    text = "".join(f"        {n % 90 + 1}. The board approved item {n}.\n\n" for n in range(200))
    assert max(map(len, split(text, len, 500))) <= 500
