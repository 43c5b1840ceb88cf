"""The engines that `speed.py` compares. Each loads its models and returns a decoding function."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cpmi_fairseq.checkpoints.cache import cached_folder

BEAM, MIN_LEN, MAX_LEN = 5, 10, 60
LAMBDA, TAU = 0.0656, 3.5987
THREADS = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Output:
    tokens: int
    gated: int | None = None


# (articles, batch size) -> output. No batch size is the engine's own choice.
Decode = Callable[[Sequence[str], int | None], Output]


def ours(model: str, lm: str, precision: str = "fp32", **rule: Any) -> Decode:
    from cpmi_fairseq import Summarizer

    search = {"beam": BEAM, "min_len": MIN_LEN, "max_len": MAX_LEN}
    search |= {"no_repeat_ngram_size": 0, "length_penalty": 1}
    rule = {"lambda_": LAMBDA, "tau": TAU} | rule
    summarizer = Summarizer.load(model, lm, precision=precision, device="cpu", **search, **rule)

    def decode(articles: Sequence[str], size: int | None) -> Output:
        records = summarizer.summarize(articles, batch_size=size)
        return Output(sum(len(r.tokens) for r in records), sum(sum(r.gated) for r in records))

    return decode


def fairseq(model: str, lm: str | None) -> Decode:
    """Loads and decodes as fairseq-generate does, from model folders."""
    import torch
    from fairseq import checkpoint_utils
    from fairseq.data import Dictionary, data_utils
    from fairseq.sequence_generator import SequenceGenerator
    from fairseq.tasks.translation import TranslationConfig, TranslationTask

    from cpmi_fairseq.checkpoints.card import ModelCard
    from cpmi_fairseq.corpus.tokenizer import load_tokenizer

    dictionary = Dictionary.load(f"{model}/dict.txt")
    task = TranslationTask(TranslationConfig(), dictionary, dictionary)
    networks = [
        checkpoint_utils.load_model_ensemble([f"{folder}/model.pt"], task=task)[0][0]
        for folder in (model, lm)
        if folder
    ]
    for network in networks:
        network.make_generation_fast_(beamable_mm_beam_size=BEAM, need_attn=False)
    bos = [dictionary.bos()] if ModelCard.read(Path(model)).target_bos else []
    fusion = {"lm_model": networks[1], "lm_weight": -LAMBDA} if lm else {}
    lengths = {"min_len": MIN_LEN + len(bos), "max_len_b": MAX_LEN + len(bos)}
    generator = SequenceGenerator(networks[:1], dictionary, BEAM, **lengths, **fusion)
    tokenizer = load_tokenizer("gpt2", Path(model))

    def decode(articles: Sequence[str], size: int | None) -> Output:
        encoded = ([*bos, *map(dictionary.index, tokenizer.encode(text))] for text in articles)
        sources = [torch.tensor([*each[:1023], dictionary.eos()]) for each in encoded]
        tokens = 0
        for batch in _by_length(sources, size):
            padded = data_utils.collate_tokens(batch, dictionary.pad(), left_pad=True)
            inputs = {"src_tokens": padded, "src_lengths": torch.tensor(list(map(len, batch)))}
            prefix = torch.tensor([bos] * len(batch)) if bos else None
            found = generator.generate(None, {"net_input": inputs}, prefix_tokens=prefix)
            tokens += sum(len(ranked[0]["tokens"]) - len(bos) for ranked in found)
        return Output(tokens)

    return decode


def hugging_face(name: str) -> Decode:
    import transformers

    model = transformers.BartForConditionalGeneration.from_pretrained(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    search = {"num_beams": BEAM, "min_length": MIN_LEN + 2, "max_length": MAX_LEN + 3}
    search |= {"no_repeat_ngram_size": 0, "length_penalty": 1, "early_stopping": True}

    def decode(articles: Sequence[str], size: int | None) -> Output:
        tokens = 0
        for batch in _by_length(_ids(tokenizer, articles), size):
            inputs = tokenizer.pad({"input_ids": batch}, return_tensors="pt")
            found = model.generate(**inputs, **search)[:, 2:]
            tokens += int((found != tokenizer.pad_token_id).sum())
        return Output(tokens)

    return decode


def ctranslate2_folder(name: str) -> Path:
    import ctranslate2

    def write(folder: Path) -> None:
        converter = ctranslate2.converters.TransformersConverter(name)
        Path(converter.convert(f"{folder}.partial", force=True)).rename(folder)

    return cached_folder(name, "ctranslate2", write)


def ctranslate(name: str, compute_type: str) -> Decode:
    import ctranslate2
    import transformers

    translator = ctranslate2.Translator(
        str(ctranslate2_folder(name)), compute_type=compute_type, intra_threads=THREADS
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)

    def decode(articles: Sequence[str], size: int | None) -> Output:
        sources = [tokenizer.convert_ids_to_tokens(ids) for ids in _ids(tokenizer, articles)]
        # It sorts by length itself.
        found = translator.translate_batch(
            sources,
            max_batch_size=size,
            beam_size=BEAM,
            min_decoding_length=MIN_LEN + 1,
            max_decoding_length=MAX_LEN + 1,
            target_prefix=[["<s>"]] * len(sources),
        )
        return Output(sum(len(each.hypotheses[0]) for each in found))

    return decode


def _ids(tokenizer: Any, articles: Sequence[str]) -> list[list[int]]:
    texts = [" ".join(text.split()) for text in articles]
    return tokenizer(texts, truncation=True, max_length=1024).input_ids


def _by_length(sources: list[Any], size: int | None) -> Iterator[list[Any]]:
    ordered, size = sorted(sources, key=len, reverse=True), size or len(sources)
    return (ordered[start : start + size] for start in range(0, len(ordered), size))
