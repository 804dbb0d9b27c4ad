"""Listen, and run the application in one process or several."""

import gc
import socket
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import click
import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from aliquot_scorer.errors import InputError
from aliquot_scorer.http.access import api_key_for
from aliquot_scorer.http.app import build_app
from aliquot_scorer.http.service import Records, Service
from aliquot_scorer.http.sources import Explainer, ModelSource

GRACE_SECONDS = 20  # that requests under way are given after a signal to stop
_LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"timed": {"format": "%(asctime)s %(levelname)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "timed"}},
    "loggers": {
        name: {"handlers": ["stderr"], "level": level, "propagate": False}
        # The multipart parser's warnings quote the upload.
        for name, level in (("aliquot", "INFO"), ("uvicorn", "WARNING"), ("python_multipart", "CRITICAL"))
    },
}


def run_server(
    source: ModelSource,
    host: str,
    port: int,
    workers: int,
    explainer: Explainer | None = None,
    records: Records | None = None,
) -> None:
    """Serve until SIGINT or SIGTERM. Each worker gets its own copy of `source` and `explainer`."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except (OSError, UnicodeError):
        raise InputError(f"{host!r} is no address of this machine. Try 127.0.0.1.") from None
    api_key = api_key_for(str(address[0]))
    gc.freeze()  # or a large request would set the collector searching all that was imported
    # First here, so that a bad model or ledger ends in one message.
    service = Service(source, explainer, api_key, records=records)
    shadow = records.shadow.load(records.shadow.wanted()).version if records and records.shadow else None
    try:
        listener = socket.create_server(address, family=family, backlog=2048)
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise InputError(
            f"Cannot listen on {host}, port {port}: {cause}. Try another --port or --host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    shown, port = listener.getsockname()[:2]
    url = f"http://[{shown}]:{port}" if family == socket.AF_INET6 else f"http://{shown}:{port}"
    click.echo(f"Serving {service.live.name.name}, version {service.live.name.version}, on {url}", err=True)
    if service.recorder:
        also = f", as are those of the shadow, version {shadow}" if shadow else ""
        click.echo(f"Answers are recorded in {service.recorder.ledger.name}{also}.", err=True)
    with listener, suppress(KeyboardInterrupt):
        if workers == 1:
            uvicorn.Server(_config(partial(build_app, service), 1)).run([listener])
            return
        if service.recorder:
            service.recorder.close()
        with tempfile.TemporaryDirectory(prefix="aliquot-workers-") as shared:
            factory = partial(_worker_app, source, explainer, api_key, Path(shared), records)
            Multiprocess(_config(factory, workers), [listener]).run()


def _worker_app(
    source: ModelSource,
    explainer: Explainer | None,
    api_key: str | None,
    shared: Path,
    records: Records | None,
) -> ASGIApp:
    gc.freeze()
    return build_app(Service(source, explainer, api_key, shared, records))


def _config(factory: Callable[[], ASGIApp], workers: int) -> uvicorn.Config:
    return uvicorn.Config(
        factory,
        factory=True,
        workers=workers,
        ws="none",
        log_config=_LOGGING,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,  # longer than a proxy's usual minute, so the proxy closes first
        timeout_graceful_shutdown=GRACE_SECONDS,
        timeout_worker_healthcheck=60,  # loading MLflow or compiling tile features holds a worker up
    )
