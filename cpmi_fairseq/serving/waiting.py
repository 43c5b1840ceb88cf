"""A request's wait for its record, which ends early if its client goes."""

import asyncio
from typing import Any

from fastapi import HTTPException, Request

from cpmi_fairseq.core.documents import Document
from cpmi_fairseq.serving.batcher import QueueFullError, Task

_RETRY_AFTER_SECONDS = 5
_CLIENT_CLOSED_REQUEST = 499


async def record_for(request: Request, task: Task, document: Document) -> Any:
    try:
        answer = asyncio.wrap_future(request.app.state.batcher.submit(task, document))
    except QueueFullError:
        retry = {"Retry-After": str(_RETRY_AFTER_SECONDS)}
        raise HTTPException(429, "too many requests are waiting; try again", retry) from None
    # The body has been read, so the only message still to come is the disconnection.
    gone = asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([answer, gone], return_when=asyncio.FIRST_COMPLETED)
        if not answer.done():
            raise HTTPException(_CLIENT_CLOSED_REQUEST, "the client has gone")
        return answer.result()
    finally:
        gone.cancel()
        answer.cancel()
