"""Helpers for the route tables in tests/app/routes/, which the access tests request as each role."""

import importlib
import json
import pkgutil
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any

from django.urls import URLResolver, get_resolver, reverse

TABLE_NAMES = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent / "routes")])]


class Access(Enum):
    """The minimum access level that a route requires."""

    ANYONE = auto()
    VISITOR = auto()  # Any signed-in user, including a guest.
    ACCOUNT = auto()
    ADMINISTRATOR = auto()
    AUTHOR = auto()  # `scenario.owner`, who created the object.

    PATRON = auto()
    VIEWER = auto()
    EXPLORER = auto()
    CURATOR = auto()
    OWNER = auto()
    OWN_SESSIONS = auto()  # An explorer, or anyone in an open collection.

    SESSION_VIEWER = auto()
    SESSION_EXPLORER = auto()
    SESSION_OWNER = auto()


@dataclass(frozen=True)
class Route:
    name: str  # A page's URL name, or "api:" and an API function's name.
    method: str
    access: Access | tuple[Access, ...]  # A tuple requires all of its levels.
    data: Any = None  # The query, the form or the JSON body, or a function that builds it.
    arguments: dict = field(default_factory=dict)  # URL parameters of this route alone.
    multipart: bool = False  # For an API route that takes a form.
    unavailable: bool = False  # Not configured in tests, so authorized users get 404 or 503.

    def build_data(self, scenario):
        return self.data(scenario) if callable(self.data) else self.data

    @property
    def required_access(self):
        return set(self.access) if isinstance(self.access, tuple) else {self.access}


def load_route_tables():
    return {name: importlib.import_module(f"tests.app.routes.{name}") for name in TABLE_NAMES}


class RouteScenario:
    """A private collection with one session. `scenario[name]` builds and caches a URL parameter."""

    def __init__(self, owner, step, table):
        self.owner, self.step = owner, step
        self.session, self.collection = step.session, step.session.collection
        self._builders, self._values = {}, {}
        for route_table in (*load_route_tables().values(), table):
            self._builders |= getattr(route_table, "ARGUMENTS", {})

    def set_arguments(self, **values):
        self._values |= values

    def __getitem__(self, name):
        if name not in self._values:
            self._values[name] = self._builders[name](self)
        return self._values[name]


def iter_url_patterns(resolver=None, prefix="", parent_parameters=()):
    """Yield the name of each route with the names of its parameters."""
    for pattern in (resolver or get_resolver()).url_patterns:
        parameters = (*parent_parameters, *pattern.pattern.regex.groupindex)
        if isinstance(pattern, URLResolver):
            yield from iter_url_patterns(
                pattern, f"{pattern.namespace}:" if pattern.namespace else prefix, parameters
            )
        else:
            yield f"{prefix}{pattern.name}", parameters


def build_route_url(route, scenario):
    patterns = [parameters for name, parameters in iter_url_patterns() if name == route.name]
    assert len(patterns) == 1, f"{len(patterns)} routes are called {route.name}"
    [names] = patterns
    values = {
        name: route.arguments[name](scenario) if name in route.arguments else scenario[name] for name in names
    }
    return reverse(route.name, kwargs=values)


def send_request(client, route, url, data):
    if route.method == "GET":
        return client.get(url, data)
    if route.name.startswith("api:") and not route.multipart:
        return client.generic(route.method, url, json.dumps(data or {}), "application/json")
    for value in (data or {}).values():
        if hasattr(value, "seek"):
            value.seek(0)
    return client.post(url, data)
