"""The queue between the requests and the one thread that runs the models."""

import gc
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.core.memory import release_freed_heap
from cpmi_fairseq.core.recent import forget

MOST_OPEN_REQUESTS = 64


class QueueFullError(Exception):
    pass


@dataclass(frozen=True)
class Task:
    """`stream` yields a record for each document, in order. Equal tasks share one call of it."""

    stream: Callable[..., Iterator[Any]]
    keywords: tuple[tuple[str, Any], ...] = ()


@dataclass(frozen=True)
class _Job:
    task: Task
    document: Document
    answer: Future[Any] = field(default_factory=Future)


class Batcher:
    """Any thread may `submit`, and one calls `run`. A job is skipped if its future is cancelled."""

    def __init__(self, capacity: int = MOST_OPEN_REQUESTS) -> None:
        self._capacity = capacity
        self._open: dict[Future[Any], _Job] = {}
        self._lock, self._woken = threading.Lock(), threading.Event()
        self._is_closed = False

    @property
    def open_requests(self) -> int:
        return len(self._open)

    def submit(self, task: Task, document: Document) -> Future[Any]:
        job = _Job(task, document)
        with self._lock:
            if len(self._open) >= self._capacity:
                raise QueueFullError
            self._open[job.answer] = job
        job.answer.add_done_callback(self._remove)
        self.wake()
        return job.answer

    def wake(self) -> None:
        """Has the models' thread run what waits, if anything does, and then forget all texts."""
        self._woken.set()

    def close(self) -> None:
        self._is_closed = True
        self.wake()

    def run(self) -> None:
        """Runs batch after batch until `close`."""
        while not self._is_closed:
            self._woken.wait()
            self._woken.clear()
            self._run_batch()
            forget()
            gc.collect()  # Sources and tracebacks hold texts in reference cycles.
            release_freed_heap()

    def _remove(self, answer: Future[Any]) -> None:
        with self._lock:
            del self._open[answer]

    def _run_batch(self) -> None:
        by_task = defaultdict(list)
        with self._lock:
            for job in self._open.values():
                by_task[job.task].append(job)
        for task, jobs in by_task.items():
            _run_together(task, jobs)


def _run_together(task: Task, jobs: list[_Job]) -> None:
    """Each job is answered as soon as its record is ready. After an error, the rest run alone."""
    begun: deque[_Job] = deque()

    def documents() -> Iterator[Document]:
        for job in jobs:
            if not job.answer.done():
                begun.append(job)
                yield job.document

    try:
        for record in task.stream(documents(), **dict(task.keywords)):
            with suppress(InvalidStateError):  # Its client has just gone.
                begun.popleft().answer.set_result(record)
    except Exception as error:
        if len(jobs) == 1:
            with suppress(InvalidStateError):
                jobs[0].answer.set_exception(error)
        else:
            for job in jobs:
                if not job.answer.done():
                    _run_together(task, [job])
