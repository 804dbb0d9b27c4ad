"""Requests' bodies, within limits of size, of time, and of the memory that they hold together."""

import asyncio
from collections.abc import Mapping
from time import monotonic
from typing import Any

from starlette.exceptions import HTTPException
from starlette.types import Receive

from aliquot_scorer.errors import InputError

BODY_BYTES = 64 * 2**20
HELD_BYTES = 256 * 2**20  # by all bodies, from their first byte to their answer
SMALL_BYTES, KEPT_FOR_SMALL = 2**20, 32 * 2**20  # more room, so that large bodies cannot shut small ones out
STALL_SECONDS, BODY_SECONDS = 20, 300


class Bodies:
    def __init__(self) -> None:
        self.held = 0
        # One watch over all, because a timer for each would slow a small request down.
        self._due: dict[Any, float] = {}  # by task

    async def read(self, headers: Mapping[bytes, bytes], receive: Receive) -> bytes:
        """The body, which counts as held until the caller takes its length off `held`."""
        if headers.get(b"content-encoding", b"identity") != b"identity":
            raise HTTPException(415, "The request is compressed. Send it uncompressed.")
        chunks, size, stated = [], 0, int(headers.get(b"content-length", 0))
        task, started = asyncio.current_task(), monotonic()
        self._due[task] = started + STALL_SECONDS
        try:
            while stated <= BODY_BYTES:
                message = await receive()
                if message["type"] == "http.disconnect":
                    raise InputError("The request broke off.")
                chunks.append(chunk := message.get("body", b""))
                size += len(chunk)
                self.held += len(chunk)
                if size > BODY_BYTES:
                    break
                if self.held > HELD_BYTES:
                    self._check_room(max(size, stated))
                if not message.get("more_body"):
                    body, size = b"".join(chunks), 0
                    return body
                self._due[task] = min(monotonic() + STALL_SECONDS, started + BODY_SECONDS)
            raise HTTPException(
                413, f"A request may hold {BODY_BYTES >> 20} MiB. Split it, or use the `predict` command."
            )
        except asyncio.CancelledError:
            if task is None or task in self._due or task.uncancel():
                raise
            limit = f"A request may pause for {STALL_SECONDS} seconds, and take {BODY_SECONDS} to arrive."
            raise HTTPException(408, f"{limit} Send it again.", {"Connection": "close"}) from None
        finally:
            self._due.pop(task, None)
            self.held -= size
            chunks.clear()  # an error's traceback would keep them

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(1)
            now = monotonic()
            for task in [task for task, due in self._due.items() if due < now]:
                del self._due[task]
                task.cancel()

    def _check_room(self, size: int) -> None:
        if size > SMALL_BYTES or self.held > HELD_BYTES + KEPT_FOR_SMALL:
            raise HTTPException(503, "Other requests fill the server. Try again soon.", {"Retry-After": "2"})
