"""The routes and the layers around them, put together."""

from typing import Any

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.types import ASGIApp, Receive, Scope, Send

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.version import VERSION
from cpmi_fairseq.serving import failures, nemo, promptfoo, routes
from cpmi_fairseq.serving.access import Access
from cpmi_fairseq.serving.batcher import Batcher
from cpmi_fairseq.serving.bodies import MOST_BODY_BYTES
from cpmi_fairseq.serving.models import Models


def make_app(models: Models, batcher: Batcher, access: Access) -> ASGIApp:
    on_errors: dict[Any, Any] = {
        CpmiError: failures.on_bad_input,
        RequestValidationError: failures.on_malformed_body,
        Exception: failures.on_fault,
    }
    api = FastAPI(
        title="cpmi",
        version=VERSION,
        # These two pages would load scripts from another site.
        docs_url=None,
        redoc_url=None,
        # Traces and logs would carry the input of a refused request to any exporter.
        telemetry={"tracing": False, "logs": False},
        max_body_size=MOST_BODY_BYTES,
        redirect_slashes=False,
        exception_handlers=on_errors,
        responses={"default": {"model": failures.Failure, "description": "A failure"}},
    )
    api.state.models, api.state.batcher = models, batcher
    for module in (routes, nemo, promptfoo):
        api.include_router(module.router)
    app = _then_forgetting(failures.logging_faults(api), batcher)
    return nemo.failing_closed(access.guarding(app))


def _then_forgetting(app: ASGIApp, batcher: Batcher) -> ASGIApp:
    """A request that is refused, or answered after its batch, leaves texts behind too."""

    async def forgetting(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await app(scope, receive, send)
        finally:
            if scope["method"] == "POST":
                batcher.wake()

    return forgetting
