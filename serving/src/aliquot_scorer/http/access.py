"""Who may ask: whoever has the API key, or without a key, programs and this server's own page on loopback."""

import hmac
import ipaddress
import os
import re
from collections.abc import Mapping

from starlette.exceptions import HTTPException

from aliquot_scorer import API_KEY_VARIABLE
from aliquot_scorer.errors import InputError

SHORTEST_KEY = 16
_LOOPBACK_HOST = re.compile(rb"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)


def api_key_for(address: str) -> str | None:
    """The environment's key, which a server on any address but loopback must have."""
    key = os.environ.get(API_KEY_VARIABLE, "").strip()
    if not key and ipaddress.ip_address(address).is_loopback:
        return None
    if len(key) < SHORTEST_KEY or not (key.isascii() and key.isprintable()):
        raise InputError(
            f"To serve on {address}, set {API_KEY_VARIABLE} to a secret of {SHORTEST_KEY} or more ASCII "
            "characters, such as the output of `openssl rand -hex 24`."
        )
    return key


def check_key(headers: Mapping[bytes, bytes], key: bytes) -> None:
    scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
    given = token.strip() if scheme.lower() == b"bearer" else headers.get(b"x-api-key", b"")
    if not hmac.compare_digest(given, key):
        message = (
            "The API key is missing or wrong. Send it as `Authorization: Bearer KEY` or `X-API-Key: KEY`."
        )
        raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


def check_local(headers: Mapping[bytes, bytes]) -> None:
    """Keeps out other sites' pages in the user's browser, also those whose name resolves to loopback."""
    host = headers.get(b"host", b"")
    if not _LOOPBACK_HOST.fullmatch(host):
        raise HTTPException(
            403, f"This server answers to localhost only. Behind another name, set {API_KEY_VARIABLE}."
        )
    if b"origin" in headers and headers[b"origin"] != b"http://" + host:
        raise HTTPException(403, "Pages of another origin may not use this server.")
