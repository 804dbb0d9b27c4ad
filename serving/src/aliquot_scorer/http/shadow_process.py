"""The process in which a shadow scores. It ends with its server, whose connection then closes."""

import os
import signal
import socket
from collections import Counter
from contextlib import suppress
from typing import Any, cast

import msgspec

from aliquot_scorer.errors import InputError
from aliquot_scorer.http.app import OPERATIONS
from aliquot_scorer.http.endpoint import Call, Scoring
from aliquot_scorer.http.live import LiveModel
from aliquot_scorer.http.shadow import LENGTH, Job, Reply, inputs_mark
from aliquot_scorer.http.sources import Follower, ModelSource
from aliquot_scorer.names import Place
from aliquot_scorer.pool import with_units
from aliquot_scorer.scorer import Scorer

_HANDLERS = {each.path: each.handle for each in OPERATIONS}


def score_jobs(source: ModelSource, connection: socket.socket) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's to heed
    models: list[LiveModel] = []

    def adopt(scorer: Scorer) -> None:
        models[:] = [LiveModel(scorer, Counter())]

    follower = Follower(source, adopt)
    if hasattr(os, "nice"):
        os.nice(19)  # only now, or a busy machine would never let it load
    follower.start()
    decoder = msgspec.msgpack.Decoder(Job)
    with suppress(OSError, msgspec.DecodeError), connection, connection.makefile("rb") as jobs:
        while len(head := jobs.read(LENGTH.size)) == LENGTH.size:
            job, live = decoder.decode(jobs.read(LENGTH.unpack(head)[0])), models[0]
            if job.champion != live.scorer.bundle.digest:  # else it has been promoted
                connection.sendall(msgspec.json.encode(_reply(live, job)) + b"\n")


def _reply(live: LiveModel, job: Job) -> Reply:
    """A problem is logged, so it quotes no error."""
    scorer, path = live.scorer, {"name": live.name.name}
    try:
        call = Call(cast(Any, None), live, job.headers, path, job.media_type, job.body, job.query)
        batch = cast(Scoring, _HANDLERS[job.request.route](call)).batch
        if job.inputs != inputs_mark(scorer) and all(type(name) is Place for name in batch.ids):
            return Reply(
                problem="they have no ids, and may give values in the champion's order, not by name."
            )
        scored = with_units(scorer, batch, scorer.score_batch(batch))
        return Reply(job.request.entry(scorer, batch, scored, "shadow", shadow=True))
    except InputError:
        return Reply(problem=f"version {scorer.version} cannot read them. It may need other inputs.")
    except Exception as error:
        return Reply(problem=f"{type(error).__name__} in version {scorer.version}.")
