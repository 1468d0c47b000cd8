import asyncio

import httpx
import pytest
from starlette.responses import PlainTextResponse

from toneburst.daemon.service.settings import ServiceSettings
from toneburst.daemon.web.access import Gate

TOKEN = {"Authorization": "Bearer right"}
LOOPBACK, EXPOSED, PROXIED = {}, {"host": "0.0.0.0"}, {"host_names": ["bench.test"]}


@pytest.mark.parametrize(
    ("settings", "request_line", "headers", "status"),
    [
        (LOOPBACK, "GET /api/status", {}, 200),
        (LOOPBACK, "GET /api/status", {"Host": "[::1]:8470"}, 200),
        (LOOPBACK, "POST /api/runs", {}, 401),
        (LOOPBACK, "DELETE /any/new/route", {}, 401),
        (LOOPBACK, "POST /api/runs", {"Authorization": "Bearer wrong"}, 401),
        (LOOPBACK, "POST /api/runs?token=right", {"Cookie": "token=right"}, 401),
        (LOOPBACK, "POST /api/runs", TOKEN, 200),
        (LOOPBACK, "POST /api/runs", TOKEN | {"Origin": "http://localhost:8470"}, 200),
        (LOOPBACK, "POST /api/runs", TOKEN | {"Origin": "http://localhost:3000"}, 403),
        (LOOPBACK, "POST /api/runs", TOKEN | {"Origin": "null"}, 403),
        (LOOPBACK, "GET /api/status", {"Origin": "https://other.test"}, 403),
        (LOOPBACK, "GET /api/status", {"Host": "localhost.other.test"}, 403),
        (LOOPBACK, "GET /", {"Host": "["}, 403),
        (EXPOSED, "GET /api/status", {}, 401),
        (EXPOSED, "GET /metrics", {}, 401),
        (EXPOSED, "GET /health", {}, 401),
        (EXPOSED, "GET /static/app.js", {}, 200),
        (EXPOSED, "GET /api/status", TOKEN | {"Host": "192.0.2.7:8470"}, 200),
        (EXPOSED, "GET /api/status", TOKEN | {"Host": "other.test"}, 403),
        (PROXIED, "GET /api/status", {"Host": "bench.test"}, 401),
        (PROXIED, "GET /api/status", TOKEN | {"Host": "bench.test"}, 200),
    ],
)
def test_the_gate(settings, request_line, headers, status):
    """In process: nothing listens, and nothing is sent anywhere."""
    gate = Gate(PlainTextResponse("through"), ServiceSettings(**settings), "right")
    http = httpx.AsyncClient(transport=httpx.ASGITransport(gate), base_url="http://localhost:8470")
    reply = asyncio.run(http.request(*request_line.split(), headers=headers))
    assert (reply.status_code, reply.headers["x-frame-options"]) == (status, "DENY")
