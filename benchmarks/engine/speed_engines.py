"""The engines that `speed.py` compares. Each loads its models and returns a decoding function."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cpmi_fairseq.checkpoints.cache import cached_folder
from cpmi_fairseq.core import recent
from cpmi_fairseq.core.settings import Settings

THREADS = len(os.sched_getaffinity(0))
_SOURCE_TOKENS = 1024

# (articles, batch size) -> the number of tokens written. No size is the engine's own choice.
Decode = Callable[[Sequence[str], int | None], int]


@dataclass(frozen=True)
class Work:
    """What every engine is asked for. Peers take only the search from `settings`."""

    model: str
    precision: str
    settings: Settings


def ours(work: Work) -> Decode:
    from cpmi_fairseq import Summarizer

    settings = work.settings.to_json()
    summarizer = Summarizer.load(work.model, precision=work.precision, device="cpu", **settings)
    return lambda articles, size: sum(
        len(record.tokens) for record in summarizer.summarize(articles, batch_size=size)
    )


def checked(work: Work) -> Decode:
    """The default command: the whole document, with every sentence checked."""
    from cpmi_fairseq import Summarizer

    summarizer = Summarizer.load(work.model, precision=work.precision, device="cpu")

    def decode(articles: Sequence[str], size: int | None) -> int:
        recent.forget()  # Or a later turn would reuse the verdicts of this one.
        records = summarizer.summarize(articles, batch_size=size)
        return sum(len(tokenizer.tokenize(record.summary)) + 1 for record in records)

    tokenizer = _Reader(work.model).tokenizer
    return decode


def ctranslate(work: Work) -> Decode:
    import ctranslate2

    def write(folder: Path) -> None:
        converter = ctranslate2.converters.TransformersConverter(work.model)
        Path(converter.convert(f"{folder}.partial", force=True)).rename(folder)

    reader, settings = _Reader(work.model), work.settings
    engine = (ctranslate2.Translator if reader.has_encoder else ctranslate2.Generator)(
        str(cached_folder(work.model, "ctranslate2", write)),
        compute_type={"fp32": "float32", "int8": "int8"}[work.precision],
        intra_threads=THREADS,
    )
    search = {"beam_size": settings.beam, "length_penalty": settings.length_penalty}
    search["no_repeat_ngram_size"] = settings.no_repeat_ngram_size
    forced = ["<s>"] * (reader.config.model_type == "bart")

    def decode(articles: Sequence[str], size: int | None) -> int:
        sources = list(map(reader.tokenizer.convert_ids_to_tokens, reader.ids(articles)))
        # It sorts by length itself.
        options = {**search, "max_batch_size": size}
        if not reader.has_encoder:
            lengths = {"min_length": settings.min_len, "max_length": settings.max_len}
            found = engine.generate_batch(
                sources, include_prompt_in_result=False, **lengths, **options
            )
            return sum(len(each.sequences[0]) + 1 for each in found)
        found = engine.translate_batch(
            sources,
            min_decoding_length=settings.min_len + len(forced),
            max_decoding_length=settings.max_len + len(forced),
            target_prefix=[forced] * len(sources) if forced else None,
            **options,
        )
        return sum(len(each.hypotheses[0]) + 1 - len(forced) for each in found)

    return decode


def llama_cpp(work: Work, gguf: Path) -> Decode:
    """Greedy search through its C interface, which can decode several articles at once."""
    import llama_cpp as llama
    import numpy

    reader = _Reader(work.model)
    quiet = llama.llama_log_callback(lambda *_: None)
    llama.llama_log_set(quiet, None)
    llama.llama_backend_init()
    model = llama.llama_model_load_from_file(bytes(gguf), llama.llama_model_default_params())

    def next_tokens(context: Any, fed: list[tuple[int, int, list[int]]]) -> list[int]:
        """`fed` holds a sequence's number, its first position and its new tokens."""
        batch, ends = llama.llama_batch_init(sum(len(new) for *_, new in fed), 0, 1), []
        for sequence, first, new in fed:
            for place, token in enumerate(new):
                n = batch.n_tokens
                batch.token[n], batch.pos[n], batch.n_seq_id[n] = token, first + place, 1
                batch.seq_id[n][0], batch.logits[n] = sequence, place == len(new) - 1
                batch.n_tokens += 1
            ends.append(batch.n_tokens - 1)
        if llama.llama_decode(context, batch):
            raise RuntimeError("llama.cpp could not decode")
        llama.llama_batch_free(batch)
        logits = (llama.llama_get_logits_ith(context, end) for end in ends)
        shape = (reader.config.vocab_size,)
        return [int(numpy.ctypeslib.as_array(row, shape).argmax()) for row in logits]

    def write(prompts: list[list[int]]) -> int:
        options = llama.llama_context_default_params()
        options.n_batch = 256 + max(map(len, prompts)) + work.settings.max_len
        options.n_ctx, options.n_seq_max = options.n_batch * len(prompts), len(prompts)
        options.n_threads = options.n_threads_batch = THREADS
        context = llama.llama_init_from_model(model, options)
        last = {n: next_tokens(context, [(n, 0, ids)])[0] for n, ids in enumerate(prompts)}
        tokens = len(last)
        for step in range(work.settings.max_len):
            live = [n for n, token in last.items() if token != reader.tokenizer.eos_token_id]
            if not live:
                break
            fed = [(n, len(prompts[n]) + step, [last[n]]) for n in live]
            last = dict(zip(live, next_tokens(context, fed), strict=True))
            tokens += len(last)
        llama.llama_free(context)
        return tokens

    def decode(articles: Sequence[str], size: int | None) -> int:
        return sum(map(write, _by_length(reader.ids(articles), size)))

    decode.keeps_alive = quiet  # type: ignore[attr-defined]
    return decode


def hugging_face(work: Work) -> Decode:
    """`generate`. With a renormalized rule, its own guidance, which takes one article at a time."""
    import torch
    from transformers import UnbatchedClassifierFreeGuidanceLogitsProcessor as Guidance

    from cpmi_fairseq.checkpoints import hub

    model, tokenizer = hub.load_generative(work.model, None)
    reader, settings = _Reader(work.model), work.settings
    tokenizer.padding_side = "right" if reader.has_encoder else "left"
    search = {"num_beams": settings.beam, "no_repeat_ngram_size": settings.no_repeat_ngram_size}
    search |= {"min_new_tokens": settings.min_len, "max_new_tokens": settings.max_len}
    search |= {"max_length": None, "min_length": None, "do_sample": False}
    empty = torch.tensor(reader.ids([""]))

    def guidance() -> Any:
        if not reader.has_encoder:
            return Guidance(1 + settings.lambda_, model, empty)
        # It is written for causal models, so an encoder-decoder is given its source here.
        encoded = model.get_encoder()(empty)

        def decoder(ids: Any, attention_mask: Any, **cache: Any) -> Any:
            return model(encoder_outputs=encoded, decoder_input_ids=ids, **cache)

        return Guidance(1 + settings.lambda_, decoder)

    @torch.no_grad()
    def decode(articles: Sequence[str], size: int | None) -> int:
        tokens = 0
        for batch in _by_length(reader.ids(articles), size):
            inputs = tokenizer.pad({"input_ids": batch}, return_tensors="pt")
            processors = [guidance()] if settings.renormalize else []
            found = model.generate(**inputs, **search, logits_processor=processors)
            written = found[:, 1 if reader.has_encoder else inputs.input_ids.size(1) :]
            tokens += int((written != tokenizer.pad_token_id).sum())
        return tokens

    return decode


def fairseq(work: Work) -> Decode:
    """Loads and decodes as fairseq-generate does with --lm-path, from the converted models."""
    import torch
    from fairseq import checkpoint_utils
    from fairseq.data import data_utils
    from fairseq.sequence_generator import SequenceGenerator
    from fairseq.tasks.translation import TranslationConfig, TranslationTask

    from benchmarks.engine.fairseq_files import default_pair

    settings, (model, lm) = work.settings, default_pair()
    dictionary, reader = model.dictionaries()[1], _Reader(work.model)
    task = TranslationTask(TranslationConfig(), dictionary, dictionary)
    paths = [str(model.path), str(lm.path)]
    networks = [checkpoint_utils.load_model_ensemble([path], task=task)[0][0] for path in paths]
    for network in networks:
        network.make_generation_fast_(beamable_mm_beam_size=settings.beam, need_attn=False)
    search = {"min_len": settings.min_len + 1, "max_len_b": settings.max_len + 1}
    search |= {"no_repeat_ngram_size": settings.no_repeat_ngram_size}
    search |= {"len_penalty": settings.length_penalty, "lm_weight": -settings.lambda_}
    generator = SequenceGenerator(
        networks[:1], dictionary, settings.beam, lm_model=networks[1], **search
    )

    def decode(articles: Sequence[str], size: int | None) -> int:
        tokens = 0
        for batch in _by_length(list(map(torch.tensor, reader.ids(articles))), size):
            padded = data_utils.collate_tokens(batch, dictionary.pad(), left_pad=True)
            inputs = {"src_tokens": padded, "src_lengths": torch.tensor(list(map(len, batch)))}
            prefix = torch.full((len(batch), 1), dictionary.bos())
            found = generator.generate(None, {"net_input": inputs}, prefix_tokens=prefix)
            tokens += sum(len(ranked[0]["tokens"]) - 1 for ranked in found)
        return tokens

    return decode


class _Reader:
    """Gives a peer the tokens that our engine reads."""

    def __init__(self, name: str) -> None:
        import transformers

        from cpmi_fairseq.checkpoints.prompts import default_prompt

        self.config = transformers.AutoConfig.from_pretrained(name)
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        self.has_encoder = self.config.is_encoder_decoder
        self._prompt = default_prompt(name, self.config, bool(self.tokenizer.chat_template))

    def ids(self, articles: Sequence[str]) -> list[list[int]]:
        if self.has_encoder:
            texts = [self._prompt.format(document=" ".join(text.split())) for text in articles]
            return self.tokenizer(texts, truncation=True, max_length=_SOURCE_TOKENS).input_ids
        turns = [[{"role": "user", "content": self._prompt.format(document=t)}] for t in articles]
        return self.tokenizer.apply_chat_template(turns, add_generation_prompt=True).input_ids


def _by_length(sources: list[Any], size: int | None) -> Iterator[list[Any]]:
    ordered, size = sorted(sources, key=len, reverse=True), size or len(sources)
    return (ordered[start : start + size] for start in range(0, len(ordered), size))
