"""The web page: one document that loads nothing else, and talks to this server alone."""

import base64
import hashlib
from functools import cache
from importlib.resources import files
from string import Template

from starlette.responses import Response

from aliquot_scorer.http.endpoint import Call, Operation

_SCRIPTS = (
    "elements",
    "wording",
    "drawing",
    "targets",
    "server",
    "files",
    "saving",
    "form",
    "blocks",
    "results",
    "page",
)


def page(call: Call) -> Response:
    """A page on which to read the model card, score samples and see them explained."""
    html, policy = _assembled()
    return Response(html, headers={"Content-Security-Policy": policy}, media_type="text/html")


@cache
def _assembled() -> tuple[str, str]:
    def read(name: str) -> str:
        return (files(__name__) / name).read_text(encoding="utf-8")

    def allowed(text: str) -> str:
        return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"

    style, script = read("page.css"), "".join(read(f"{name}.js") for name in _SCRIPTS)
    policy = (
        f"default-src 'none'; script-src {allowed(script)}; style-src {allowed(style)}; connect-src 'self'; "
        "img-src data: blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
    return Template(read("page.html")).substitute(style=style, script=script), policy


OPERATIONS = [Operation("GET", "/", page, "text/html", is_public=True)]
