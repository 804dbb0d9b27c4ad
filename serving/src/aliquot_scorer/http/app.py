"""All routes, as one application."""

from starlette.responses import Response
from starlette.routing import Route, Router

from aliquot_scorer.http import inference, invocations, native, outcomes, page, pictures, status
from aliquot_scorer.http.endpoint import Call, Endpoint, Operation, Problem, answer
from aliquot_scorer.http.openapi import describe
from aliquot_scorer.http.service import Service


def openapi(call: Call) -> Response:
    """This description."""
    return answer(describe(OPERATIONS, call.live, call.service.api_key is not None))


OPERATIONS = [
    *(
        each
        for module in (native, inference, invocations, outcomes, pictures, status, page)
        for each in module.OPERATIONS
    ),
    Operation("GET", "/openapi.json", openapi, dict),
]


def build_app(service: Service) -> Router:
    """A bare router: `Endpoint` does what Starlette's middleware would, at less cost."""
    routes = [Route(each.path, Endpoint(each, service)) for each in OPERATIONS]
    unknown = answer(Problem("There is no such route. /openapi.json lists them."), 404)
    return Router(routes, redirect_slashes=False, default=unknown, lifespan=service.running)
