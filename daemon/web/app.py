"""The HTTP application."""

import threading
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse

from ...models.errors import BadInput, ToneburstError
from ..dashboard import routes as dashboard
from ..service.service import Service
from . import commands, events, metrics, reading
from .access import Gate


def build_app(service: Service, token: str, closing: threading.Event) -> FastAPI:
    # The interactive pages would fetch their scripts from the internet.
    app = FastAPI(
        title="toneburst",
        version=version("toneburst"),
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
    )
    app.state.service, app.state.closing = service, closing
    for routes in (reading, events, commands, metrics, dashboard):
        app.include_router(routes.router)
    app.add_exception_handler(ToneburstError, _explain)
    app.add_middleware(Gate, settings=service.station.service, token=token)
    return app


def _explain(request: Request, error: Exception) -> JSONResponse:
    refusal = 404 if request.method == "GET" else 400
    return JSONResponse({"detail": str(error)}, refusal if isinstance(error, BadInput) else 503)
