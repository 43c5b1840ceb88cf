"""Small models that are built to reason before they answer. Only the answer is a summary."""

from itertools import pairwise

import pytest
import torch

from cpmi_fairseq import CpmiError, CpmiLogitsProcessor, Summarizer
from cpmi_fairseq.checkpoints.fingerprints import fingerprint
from cpmi_fairseq.checkpoints.prompts import CHAT_PROMPT
from cpmi_fairseq.checkpoints.thoughts import THOUGHTS, left_open, without_thoughts
from cpmi_fairseq.decoding.requests import Request
from tests.families.conftest import CHAT, inputs_of, save_family, uncached_logprobs
from tests.tiny_models import sentences

DOCUMENTS = sentences(2, seed=7, shortest=4)
ANSWER, EMPTY, FINAL = "the bridge", "<think>\n\n</think>\n\n", "<|channel|>final<|message|>"
MARKS = ["<think>", "</think>"]
THOUGHT = ["<think>", "\n", "Okay,", " hmm", "</think>"]
# name: (the tokens that it writes before its answer, and those after an empty thought)
HABITS = {
    "marks": (THOUGHT, []),
    "plain text": (["<th", "ink>", "\n", "Okay,", "</t", "hink>"], []),
    "channels": (["<|channel|>", "analysis<|message|>", "Okay,", FINAL], []),
    "goes on": (THOUGHT, THOUGHT[2:]),
    "opens again": (THOUGHT, THOUGHT),
}


@pytest.fixture
def thinker(tmp_path_factory):
    @torch.no_grad()
    def build(habit, ending=""):
        """The last token all but decides the next. The template always ends in `ending`."""
        saved = save_family(tmp_path_factory.mktemp("thinker"), "llama")
        model, tokenizer, (thought, again) = saved.model, saved.tokenizer, HABITS[habit]
        tokenizer.add_tokens([*thought, "\n\n"])
        tokenizer.chat_template = CHAT.removesuffix("\n") + ":{{ " + repr(ending) + " }}"
        model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
        answer = [*tokenizer.tokenize(ANSWER), "<|end|>"]
        following = dict(pairwise([":", *thought, *answer])) | {"\n\n": [*again, *answer][0]}
        for layer in model.model.layers:
            layer.self_attn.o_proj.weight *= 0.01
            layer.mlp.down_proj.weight *= 0.01
        model.lm_head.weight *= 0.1
        for channel, pair in enumerate(following.items()):
            token, then = tokenizer.convert_tokens_to_ids(pair)
            model.model.embed_tokens.weight[token] = 5 * torch.eye(32)[channel]
            model.lm_head.weight[then, channel] = 4
        model.save_pretrained(saved.folder)
        tokenizer.save_pretrained(saved.folder)
        return saved

    return build


def by_transformers(saved):
    inputs = inputs_of(saved, CHAT_PROMPT, DOCUMENTS[:1])
    written = saved.model.generate(**inputs, max_new_tokens=70)[0, inputs.input_ids.size(1) :]
    return saved.tokenizer.decode(written, skip_special_tokens=True)


@pytest.mark.parametrize(
    ("habit", "ending"),
    [(habit, "") for habit in HABITS] + [("marks", "<think>\n"), ("marks", "<think>")],
)
def test_the_summary_is_the_answer_that_follows_the_reasoning(thinker, habit, ending):
    saved = thinker(habit, ending)
    assert ending + by_transformers(saved) == "".join(HABITS[habit][0]) + ANSWER
    summarizer = Summarizer.load(saved.folder, tau=0, max_len=40)
    rule = CpmiLogitsProcessor(saved.model, saved.tokenizer, DOCUMENTS, tau=0, max_len=40)
    records = [
        *summarizer.summarize(DOCUMENTS),
        *summarizer.summarize(DOCUMENTS, beam=2, length_penalty=0),
        *rule.trace(saved.model.generate(**rule.inputs, logits_processor=[rule])),
    ]
    tokens = saved.tokenizer.tokenize(ANSWER)
    assert [(each.summary, each.tokens[:-1]) for each in records] == [(ANSWER, tokens)] * 6


@pytest.mark.parametrize("ending", ["", "<think>\n"])
def test_scoring_and_a_forced_prefix_come_after_the_thought(thinker, ending):
    summarizer = Summarizer.load(thinker("marks", ending).folder, verify=False)
    closed = thinker("marks", EMPTY)
    (record,) = summarizer.score(DOCUMENTS[:1], [ANSWER])
    tokens = closed.tokenizer.convert_tokens_to_ids(record.tokens)
    for found, document in ((record.logprob, DOCUMENTS[0]), (record.lm_logprob, "")):
        log_p = uncached_logprobs(closed, CHAT_PROMPT, document, tokens)
        assert found == pytest.approx(log_p[range(len(tokens)), tokens].tolist(), abs=1e-3)

    generator = summarizer._decoders.text_generator(summarizer.settings)
    models = generator.models
    source, prefix = models.source_format.wrap(DOCUMENTS[0]), models.encode_summary("the")
    ((best,),) = generator.write([Request(source, 1, 40, prefix=prefix)])
    assert models.vocabulary.text(best["tokens"].tolist()) == ANSWER


def test_a_thought_that_the_limit_cuts_leaves_no_summary(thinker, run_cpmi, write_jsonl):
    documents = write_jsonl([{"document": DOCUMENTS[0]}])
    flags = (
        "summarize",
        documents,
        "--model",
        thinker("opens again").folder,
        "--no-verify",
        "--max-len",
    )
    assert run_cpmi(*flags, 40).out.strip() == ANSWER
    cut = run_cpmi(*flags, 4)
    assert not cut.out.strip() and "1 unfinished" in cut.err


def test_a_stored_run_that_held_the_reasoning_is_told_apart(thinker):
    saved = thinker("marks")
    (record,) = Summarizer.load(saved.folder, verify=False).summarize(DOCUMENTS[:1])
    files = sorted(saved.folder.iterdir())
    assert record.settings["model_fingerprint"] != fingerprint("", files)
    (saved.folder / "chat_template.jinja").write_text(saved.tokenizer.chat_template + EMPTY)
    (record,) = Summarizer.load(saved.folder, verify=False).summarize(DOCUMENTS[:1])
    assert record.settings["model_fingerprint"] == fingerprint("", files)


def test_the_processor_refuses_inputs_that_would_start_the_reasoning(thinker):
    saved = thinker("marks", "<think>\n")
    rule = CpmiLogitsProcessor(saved.model, saved.tokenizer, DOCUMENTS)
    with pytest.raises(CpmiError, match="would reason before it summarizes"):
        saved.model.generate(**inputs_of(saved, CHAT_PROMPT, DOCUMENTS), logits_processor=[rule])


def test_a_model_that_has_the_marks_and_does_not_think_keeps_its_prompt(tmp_path):
    saved = save_family(tmp_path, "llama")
    saved.tokenizer.add_tokens(MARKS)
    rule = CpmiLogitsProcessor(saved.model, saved.tokenizer, DOCUMENTS)
    assert torch.equal(rule.inputs["input_ids"], inputs_of(saved, CHAT_PROMPT, DOCUMENTS).input_ids)


@pytest.mark.parametrize("thought", THOUGHTS, ids=lambda thought: thought.opening)
def test_each_kind_of_mark(thought):
    opening, closing, empty = thought
    assert left_open(f"bot{opening}\n") == (f"{opening}\n", thought)
    assert left_open(f"bot{empty}") is None
    assert without_thoughts(f"{opening}hmm{closing}yes{opening}but", "") == "yes"
    copied = f"It writes {opening} and then {closing} too."
    assert without_thoughts(copied, copied) == copied
