"""From each failure to a status and one line. Neither that line nor the log quotes a request."""

import sys
import traceback
from collections.abc import Mapping

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.types import ASGIApp, Receive, Scope, Send


class Failure(BaseModel):
    detail: str


def failure(status: int, detail: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, headers)


async def on_bad_input(request: Request, error: Exception) -> JSONResponse:
    return failure(422, str(error))


async def on_malformed_body(request: Request, error: RequestValidationError) -> JSONResponse:
    """FastAPI's own answer would repeat the input."""
    first = error.errors()[0]
    if first["type"] == "extra_forbidden":
        return failure(422, "the body has a field that this route does not take")
    if first["type"] == "json_invalid" or len(first["loc"]) < 2:
        return failure(422, "the body must be a JSON object, sent as application/json")
    *path, last = map(str, first["loc"][1:])
    if last == "str":  # pydantic's name for the first of the types that the field may have.
        return failure(422, f"{'.'.join(path)}: Input should be a text or a list of texts")
    return failure(422, f"{'.'.join([*path, last])}: {first['msg']}")


async def on_fault(request: Request, error: Exception) -> JSONResponse:
    return failure(500, "internal error; see the server's log")


def logging_faults(app: ASGIApp) -> ASGIApp:
    """Logs an unforeseen error in uvicorn's place, without its message, which may hold text."""

    async def logged(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await app(scope, receive, send)
        except Exception as error:
            frames = "".join(traceback.format_tb(error.__traceback__))
            print(f"cpmi: error: {type(error).__name__} in\n{frames}", end="", file=sys.stderr)

    return logged
