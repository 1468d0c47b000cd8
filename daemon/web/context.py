"""What routes ask for."""

from collections.abc import Iterator
from contextlib import closing
from typing import Annotated

from fastapi import Depends, Request

from ..service.service import Service
from ..store.reader import StoreReader


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(_service)]


def _reader(service: TheService) -> Iterator[StoreReader]:
    with closing(StoreReader(service.folder)) as store:
        yield store


Reader = Annotated[StoreReader, Depends(_reader)]
"""Reading never waits for the coordinator's thread."""
