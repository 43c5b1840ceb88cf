"""The route of NeMo Guardrails' AlignScore rail, which takes any status but 200 for a pass."""

import json

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cpmi_fairseq.serving.bodies import Texts
from cpmi_fairseq.serving.routes import detection_for
from cpmi_fairseq.serving.scores import score_of

router = APIRouter()


class NemoBody(BaseModel):
    evidence: Texts
    claim: str


class NemoAnswer(BaseModel):
    alignscore: float


@router.post("/alignscore_base")
@router.post("/alignscore_large")
async def alignscore(body: NemoBody, request: Request) -> NemoAnswer:
    """Below 0.5 unless the claim is supported. Any failure is a 200, with 0 and an `error`."""
    found = await detection_for(request, body.evidence, body.claim)
    return NemoAnswer(alignscore=score_of(found, request.app.state.models.detector.threshold))


def failing_closed(app: ASGIApp) -> ASGIApp:
    """Turns every failure of NeMo's route into a score of 0. It must wrap all other layers."""

    async def closed(scope: Scope, receive: Receive, send: Send) -> None:
        # Loosely, since the 404 for a mistyped address would pass every answer.
        if "alignscore" not in scope["path"].lower():
            return await app(scope, receive, send)
        status, body = 500, b""

        async def hold(message: Message) -> None:
            nonlocal status, body
            status, body = message.get("status", status), body + message.get("body", b"")

        try:
            await app(scope, receive, hold)
        finally:  # Also when a forced shutdown cancels the request.
            await JSONResponse(_answer(status, body))(scope, receive, send)

    return closed


def _answer(status: int, body: bytes) -> dict[str, object]:
    try:
        said = json.loads(body)
    except ValueError:
        return {"alignscore": 0.0, "error": f"status {status}"}
    return said if status == 200 else {"alignscore": 0.0, "error": said.get("detail")}
