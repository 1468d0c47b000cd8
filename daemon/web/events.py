"""Events, read from the store at each client's own pace: a slow one costs nothing."""

import asyncio
import itertools
from collections.abc import AsyncIterator
from contextlib import closing
from typing import Annotated

from fastapi import APIRouter, Header, Query, Request
from fastapi.responses import StreamingResponse

from ..records import Event
from ..store.reader import LARGEST_ID, StoreReader
from .context import Reader, TheService

router = APIRouter(prefix="/api", tags=["reading"])

_LOOK_EVERY_S, _LOOKS_PER_KEEPALIVE = 0.1, 100


@router.get("/events", response_class=StreamingResponse)
def events(
    request: Request,
    service: TheService,
    after: Annotated[int | None, Query(ge=0, le=LARGEST_ID)] = None,
    last_event_id: Annotated[int | None, Header(ge=0, le=LARGEST_ID)] = None,
) -> StreamingResponse:
    """Server-sent events after `Last-Event-ID`, or else after `after`, or else from now."""
    newest = service.last_event_id
    start = min(next(it for it in (last_event_id, after, newest) if it is not None), newest)

    async def stream(place: int) -> AsyncIterator[str]:
        yield "retry: 1000\n\n"
        for look in itertools.count(1):
            while place < service.last_event_id:
                with closing(StoreReader(service.folder)) as store:
                    found = store.events(place, 200)
                place = found[-1].id
                yield "".join(f"id: {it.id}\ndata: {it.model_dump_json()}\n\n" for it in found)
                await asyncio.sleep(0)
            if request.app.state.closing.is_set():
                return
            if look % _LOOKS_PER_KEEPALIVE == 0:
                yield ": alive\n\n"
            await asyncio.sleep(_LOOK_EVERY_S)

    headers = {"Cache-Control": "no-store"}
    return StreamingResponse(stream(start), media_type="text/event-stream", headers=headers)


@router.get("/events/page")
def event_page(
    store: Reader,
    after: Annotated[int, Query(ge=0, le=LARGEST_ID)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 1000,
) -> list[Event]:
    return store.events(after, limit)
