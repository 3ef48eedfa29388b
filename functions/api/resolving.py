"""Powertools' resolver, made safe for a host that answers on several threads."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, cast

from aws_lambda_powertools.event_handler import APIGatewayHttpResolver
from aws_lambda_powertools.event_handler.exceptions import NotFoundError
from aws_lambda_powertools.event_handler.openapi.exceptions import RequestValidationError
from aws_lambda_powertools.utilities.data_classes import APIGatewayProxyEventV2
from pydantic_core import to_json

from functions.api.replies import Reply, WrongMethod
from functions.api.route_index import modules_for
from shared.discovery import modules_in
from shared.rules.errors import NotFound, from_validation


class Resolvers:
    """Serves the `router` of each module in a package. A resolver has one request at a time."""

    def __init__(self, package: str, *, validate: bool) -> None:
        self._package = package
        self._validate = validate
        self._idle: dict[tuple[str, ...] | None, list[APIGatewayHttpResolver]] = {}

    def resolve(self, event: dict[str, Any]) -> Reply:
        names = modules_for(self._package, event["rawPath"])
        idle = self._idle.setdefault(names, [])
        try:
            app = idle.pop()
        except IndexError:
            app = self.build(names)
        # Powertools keeps the event on the class. One on the instance hides other threads'.
        app.current_event = APIGatewayProxyEventV2(event)
        try:
            return app.resolve(event, cast("Any", None))
        finally:
            idle.append(app)

    def build(self, names: tuple[str, ...] | None = None) -> APIGatewayHttpResolver:
        """With the routes of these modules, or of all."""
        app = APIGatewayHttpResolver(enable_validation=self._validate, serializer=_serialize)
        for module in modules_in(self._package) if names is None else map(import_module, names):
            app.include_router(module.router)
        handles = cast("Callable[[type], Callable[[object], object]]", app.exception_handler)
        handles(RequestValidationError)(_refuse_invalid)
        handles(NotFoundError)(partial(_refuse_unknown, app))
        return app


def _serialize(value: object) -> str:
    return to_json(value).decode()


def _refuse_invalid(error: RequestValidationError) -> None:
    raise from_validation(error.errors())


def _refuse_unknown(app: APIGatewayHttpResolver, error: NotFoundError) -> None:
    # Powertools has no public list of its routes. The index picks modules by path alone, so
    # every method of this path is among them.
    routes = app._static_routes + app._dynamic_routes
    if allowed := {route.method for route in routes if route.rule.match(app.current_event.path)}:
        raise WrongMethod(*allowed)
    raise NotFound("route", "Check the path against /openapi.json.")
