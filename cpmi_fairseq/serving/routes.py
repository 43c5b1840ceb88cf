"""Our own routes, which answer with the records that the commands write."""

from fastapi import APIRouter, HTTPException, Request, Response

from cpmi_fairseq.core.records import Record
from cpmi_fairseq.detection.records import Detection
from cpmi_fairseq.files.results import json_line
from cpmi_fairseq.serving.access import HEALTH_PATH
from cpmi_fairseq.serving.batcher import Task
from cpmi_fairseq.serving.bodies import SummarizeBody, SummaryBody, Texts, document_of
from cpmi_fairseq.serving.waiting import record_for

router = APIRouter()


@router.get(HEALTH_PATH)
async def health(request: Request) -> dict[str, str | int]:
    """Answers at once, also while the models are busy, and needs no token."""
    return {"status": "ok", "open_requests": request.app.state.batcher.open_requests}


@router.post("/v1/check", response_model=Detection)
async def check(body: SummaryBody, request: Request) -> Response:
    """Whether the document supports each sentence of the summary, as `cpmi detect` says."""
    return _as_stored(await detection_for(request, body.document, body.summary))


@router.post("/v1/repair", response_model=Record)
async def repair(body: SummaryBody, request: Request) -> Response:
    """The summary without what the document does not support, as `cpmi repair` writes it."""
    task = Task(request.app.state.models.repair)
    return _result(await record_for(request, task, document_of(body.document, body.summary)))


@router.post("/v1/summarize", response_model=Record)
async def summarize(body: SummarizeBody, request: Request) -> Response:
    """A summary of the document, as `cpmi summarize` writes it. The server needs `--model`."""
    summarizer = request.app.state.models.summarizer
    if summarizer is None:
        raise HTTPException(404, "this server has no summarizer; start it with --model")
    given = body.model_dump(exclude={"document"}, exclude_none=True)
    task = Task(summarizer.stream, tuple(given.items()))
    return _result(await record_for(request, task, document_of(body.document)))


async def detection_for(request: Request, texts: Texts, summary: str) -> Detection:
    task = Task(request.app.state.models.detector.detect)
    return await record_for(request, task, document_of(texts, summary))


def _result(record: Record) -> Response:
    if error := record.error:
        raise HTTPException(502, f"the chat server failed: {error}")
    return _as_stored(record)


def _as_stored(record: Detection | Record) -> Response:
    """As a command's first record. Its place in the batch would depend on other clients."""
    return Response(json_line(record.to_json() | {"index": 0}), media_type="application/json")
