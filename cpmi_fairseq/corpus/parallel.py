"""Tokenizing a stream of texts on many cores, in order and in bounded memory."""

import collections
import functools
import itertools
import multiprocessing
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Protocol

_CHUNK = 100


class Encoder(Protocol):
    def encode(self, text: str) -> list[str]: ...


_worker_encoder: Encoder


def _start_worker(make_encoder: Callable[[], Encoder]) -> None:
    global _worker_encoder
    _worker_encoder = make_encoder()


def _line(encoder: Encoder, text: str) -> str:
    return " ".join(encoder.encode(text)) + "\n"


def _lines_in_worker(texts: list[str]) -> list[str]:
    return [_line(_worker_encoder, text) for text in texts]


def _lines_from(pool: ProcessPoolExecutor, workers: int, texts: Iterable[str]) -> Iterator[str]:
    remaining = iter(texts)
    pending: collections.deque[Future[list[str]]] = collections.deque()
    while chunk := list(itertools.islice(remaining, _CHUNK)):
        pending.append(pool.submit(_lines_in_worker, chunk))
        if len(pending) > 2 * workers:
            yield from pending.popleft().result()
    for future in pending:
        yield from future.result()


@contextmanager
def line_encoder(
    make_encoder: Callable[[], Encoder], workers: int
) -> Iterator[Callable[[Iterable[str]], Iterator[str]]]:
    """Yield a function from texts to lines of symbols, exactly one line a text."""
    # Also with workers, so that a bad tokenizer fails here with its own message.
    encoder = make_encoder()
    if workers == 1:
        yield lambda texts: (_line(encoder, text) for text in texts)
        return
    # Forking is unsafe once the BPE trainer has started its threads.
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(workers, spawn, _start_worker, (make_encoder,)) as pool:
        yield functools.partial(_lines_from, pool, workers)
