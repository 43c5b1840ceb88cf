"""From the splits of a corpus to the text files that fairseq-preprocess reads."""

import collections
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.corpus.hold_out import HoldOut
from cpmi_fairseq.corpus.parallel import Encoder, line_encoder
from cpmi_fairseq.corpus.splits import SPLIT_NAMES
from cpmi_fairseq.corpus.tokenizer import load_tokenizer
from cpmi_fairseq.corpus.tokenizer_files import copy_tokenizer
from cpmi_fairseq.files.documents import DocumentFile
from cpmi_fairseq.files.lines import read_lines
from cpmi_fairseq.files.results import json_line

_SIDES = ("source", "target")


def write_documents(
    splits: Mapping[str, Iterable[Document]], hold_out: HoldOut | None, folder: Path
) -> dict[str, int]:
    """Write SPLIT.jsonl and held-out.jsonl, and count their pairs and the empty ones left out.

    The test set keeps its empty pairs, so that each input has an output.
    """
    counts: collections.Counter[str] = collections.Counter()
    held_out = []
    # The small splits first, so that their mistakes show at once.
    for split in reversed(SPLIT_NAMES):
        with (folder / f"{split}.jsonl").open("w", encoding="utf-8") as file:
            for document in splits[split]:
                if split != "test" and not (document.text and document.summary):
                    counts["empty"] += 1
                elif split == "test" and hold_out is not None and document in hold_out:
                    held_out.append(document)
                else:
                    counts[split] += 1
                    file.write(_json_line(document))
        if not counts[split]:
            raise CpmiError(f"the {split} split has no usable pair of a document and its summary")
        if hold_out is not None and not held_out:
            raise CpmiError(f"{hold_out.path}: matches no test article, by id or by text")
    if held_out:
        (folder / "held-out.jsonl").write_text("".join(map(_json_line, held_out)), "utf-8")
    return {name: counts[name] for name in (*SPLIT_NAMES, "empty")} | {"held_out": len(held_out)}


def tokenize_as(kind: str, model_folder: Path, folder: Path, workers: int) -> None:
    """Write SPLIT.source and SPLIT.target with an existing tokenizer, and copy its files."""
    _write_sides(functools.partial(load_tokenizer, kind, model_folder), folder, workers)
    copy_tokenizer(model_folder, folder)


def tokenize_with_new_bpe(merges: int, folder: Path, workers: int) -> None:
    """Write SPLIT.source and SPLIT.target with Moses and a BPE learned on the training split."""
    from cpmi_fairseq.corpus import moses_bpe

    _write_sides(moses_bpe.MosesWords, folder, workers)
    moses_bpe.learn_codes([folder / f"train.{side}" for side in _SIDES], merges, folder)
    with line_encoder(functools.partial(moses_bpe.FastBpe, folder), workers) as encode:
        for split, side in itertools.product(SPLIT_NAMES, _SIDES):
            path = folder / f"{split}.{side}"
            words = path.rename(folder / "words")
            _write_lines(path, encode(line.rstrip("\n") for line in read_lines(words, words)))
            words.unlink()


def write_lm_text(folder: Path, most_sources: int | None) -> None:
    """Write train.lm and valid.lm: the sources, then the targets, one a line."""
    for split in ("train", "valid"):
        sources, targets = (read_lines(folder / f"{split}.{side}", split) for side in _SIDES)
        lines = itertools.chain(itertools.islice(sources, most_sources), targets)
        _write_lines(folder / f"{split}.lm", lines)


def _write_sides(make_encoder: Callable[[], Encoder], folder: Path, workers: int) -> None:
    with line_encoder(make_encoder, workers) as encode:
        for split in SPLIT_NAMES:
            documents = DocumentFile(folder / f"{split}.jsonl")
            _write_lines(folder / f"{split}.source", encode(doc.text for doc in documents))
            _write_lines(folder / f"{split}.target", encode(doc.summary or "" for doc in documents))


def _write_lines(path: Path, lines: Iterator[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(lines)


def _json_line(document: Document) -> str:
    """The document as a line of JSON. Several references become a list under `summary`."""
    others = document.other_references
    summary = [document.summary, *others] if others else document.summary
    return json_line({"id": document.id, "document": document.text, "summary": summary})
