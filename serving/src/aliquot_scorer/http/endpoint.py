"""What every route shares: access, limits, where its work runs, errors as answers, and counting."""

import asyncio
import logging
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from time import perf_counter
from typing import Any, Literal, TypeVar

import msgspec
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from aliquot_scorer.errors import InputError
from aliquot_scorer.http.access import check_key, check_local
from aliquot_scorer.http.live import MOST_VALUES, LiveModel
from aliquot_scorer.http.query import NO_QUERY, Query, read_query
from aliquot_scorer.http.service import Service
from aliquot_scorer.http.shadow import Job, inputs_mark
from aliquot_scorer.io.allowance import ALLOWANCE, Allowance, check_wanted
from aliquot_scorer.kinds.base import Batch
from aliquot_scorer.ledger.recording import Request
from aliquot_scorer.ledger.records import Packed, new_request_id
from aliquot_scorer.pool import with_units
from aliquot_scorer.scorer import ScoredBatch

MOST_WAITING = 32  # requests to one route that wait for a thread
_QUICK_BYTES = 2**20  # up to which scoring takes milliseconds, and runs on the event loop
JSON = "application/json"
_REQUEST_ID = b"x-request-id"
_SHADOWS_HEADERS = (b"content-type", b"inference-header-content-length")

Message = TypeVar("Message")
log = logging.getLogger("aliquot")


class Call(msgspec.Struct, gc=False):
    service: Service
    live: LiveModel
    headers: Mapping[bytes, bytes]
    path: Mapping[str, str]
    media_type: bytes
    body: bytes
    query: Query = NO_QUERY
    request: Request | None = None  # if its answers go to a ledger
    entry: Packed | None = None  # which the ledger must have before the answer leaves

    @property
    def request_id(self) -> str | None:
        return self.request.id if self.request else None

    def note(self, batch: Batch, scored: ScoredBatch) -> None:
        if self.request:
            self.entry = self.request.entry(self.live.scorer, batch, scored)


class Scoring(msgspec.Struct, gc=False):
    """What a scoring route makes of its request: samples to score, and how to word the answer."""

    batch: Batch
    respond: Callable[[ScoredBatch], Response]

    def finish(self, call: Call, scored: ScoredBatch) -> Response:
        call.note(self.batch, scored := with_units(call.live.scorer, self.batch, scored))
        return self.respond(scored)


class Problem(msgspec.Struct):
    error: str


def answer(message: object, code: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(message), code, headers, JSON)


def check_values(count: int) -> None:
    if count > MOST_VALUES:
        raise HTTPException(413, "The request holds too many values. Split it, or use the `predict` command.")


def check_json(body: bytes) -> None:
    """Before parsing, which turns three bytes such as `{},` into seventy."""
    if len(body) > _QUICK_BYTES:
        check_values(body.count(b",") + 10 * (body.count(b"{") + body.count(b"[")))


def decoded(decoder: msgspec.json.Decoder[Message], body: bytes, form: str) -> Message:
    check_json(body)
    try:
        return decoder.decode(body)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"The request cannot be read: {error}. Send {form}, with null for a gap.") from None


@dataclass(frozen=True)
class Operation:
    """A route, with what the OpenAPI description says of it."""

    method: str
    path: str
    handle: Callable[[Call], Response | Scoring]
    returns: Any  # a message's type, or a media type
    takes: tuple[Any, ...] = ()
    work: Literal["none", "scoring", "explaining", "filing"] = "none"
    is_public: bool = False  # needs no API key: it tells nothing of the model's inputs, nor of any sample
    problem: Callable[[str], object] = Problem
    query: tuple[str, ...] = ()  # the fields of `Query` that it heeds


class Endpoint:
    """An operation as an ASGI application."""

    def __init__(self, operation: Operation, service: Service) -> None:
        self.operation, self.service = operation, service
        self._waiting = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = perf_counter()
        operation, service = self.operation, self.service
        body, told = b"", None
        try:
            headers = dict(scope["headers"])
            if service.api_key is None:
                check_local(headers)
            elif not operation.is_public:
                check_key(headers, service.api_key)
            if scope["method"] != operation.method and (scope["method"], operation.method) != ("HEAD", "GET"):
                raise HTTPException(
                    405, f"{operation.path} takes {operation.method}.", {"Allow": operation.method}
                )
            if operation.takes:
                body = await service.bodies.read(headers, receive)
            media_type = headers.get(b"content-type", b"").partition(b";")[0].strip().lower()
            query = read_query(scope["query_string"], operation.path, operation.query)
            call = Call(service, service.live, headers, scope["path_params"], media_type, body, query)
            if operation.work in ("scoring", "explaining"):
                call.request = self._request(call)
            if operation.work == "none" or (operation.work == "scoring" and _is_quick(call)):
                response = operation.handle(call)
                if isinstance(response, Scoring):
                    response = response.finish(call, await call.live.score_soon(response.batch))
            else:
                response = await self._in_thread(call, receive)
            if call.entry and service.recorder:
                is_alone = service.bodies.held == len(body)
                if not (is_alone and service.recorder.record_at_once(call.entry)):
                    await service.recorder.record(call.entry)
                response.raw_headers.append((_REQUEST_ID, call.entry.row.request.encode()))
                told = call
        except Exception as error:
            response = self._refusal(error)
        finally:
            service.bodies.held -= len(body)
        service.monitor.observe(operation.path, response.status_code, perf_counter() - started)
        await response(scope, receive, send)
        if service.shadow and told and operation.work == "scoring":
            service.shadow.offer(_job(told, body))

    def _request(self, call: Call) -> Request | None:
        if not (records := self.service.records):
            if call.query.site:
                raise InputError("`site` has no effect, as this server keeps no ledger. Leave it out.")
            return None
        reference = call.headers.get(_REQUEST_ID, b"")[:200].decode(errors="replace") or None
        keeps_inputs = records.location.keeps_inputs
        return Request(new_request_id(), self.operation.path, keeps_inputs, call.query.site, reference)

    async def _in_thread(self, call: Call, receive: Receive) -> Response:
        if self._waiting >= MOST_WAITING:
            raise HTTPException(503, "Too many requests are waiting. Try again soon.", {"Retry-After": "2"})
        is_scoring = self.operation.work == "scoring"
        threads = self.service.scoring_threads if is_scoring else self.service.explaining_thread
        allowance = Allowance(len(call.body))
        work = asyncio.get_running_loop().run_in_executor(threads, self._whole, call, allowance)
        departure = asyncio.create_task(_departure(receive))
        departure.add_done_callback(lambda _: work.cancel())
        self._waiting += 1
        try:
            return await work
        except asyncio.CancelledError:
            allowance.abandon()
            if not departure.done():  # the server stops
                raise
            raise HTTPException(499, "The client has left.") from None
        finally:
            self._waiting -= 1
            departure.cancel()
            call.body = b""  # the threads' queue, or an error's traceback, may keep the call for long

    def _whole(self, call: Call, allowance: Allowance) -> Response:
        ALLOWANCE.set(allowance)
        done = self.operation.handle(call)
        check_wanted()
        return done.finish(call, call.live.score_batch(done.batch)) if isinstance(done, Scoring) else done

    def _refusal(self, error: Exception) -> Response:
        if isinstance(error, InputError):
            return answer(self.operation.problem(str(error)), 400)
        if isinstance(error, HTTPException):
            return answer(self.operation.problem(error.detail), error.status_code, error.headers)
        # The place and the type only: an error's message may quote a sample.
        place = "".join(traceback.format_tb(error.__traceback__))
        log.error("%s in %s\n%s", type(error).__name__, self.operation.path, place)
        return answer(self.operation.problem("The server failed. Its log says where."), 500)


def _job(call: Call, body: bytes) -> Job:
    assert call.request
    scorer = call.live.scorer
    headers = {name: call.headers[name] for name in _SHADOWS_HEADERS if name in call.headers}
    digest = scorer.bundle.digest
    return Job(call.request, digest, inputs_mark(scorer), headers, call.media_type, call.query, body)


def _is_quick(call: Call) -> bool:
    """An upload never is: a small workbook can unpack to a large one. Nor is trying each sample."""
    is_upload = call.media_type in (b"multipart/form-data", b"text/csv")
    return (
        call.live.traits.are_quick
        and len(call.body) <= _QUICK_BYTES
        and not (is_upload or call.query.keep_going)
    )


async def _departure(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
