"""Finds the route of a request. Every path is a literal, or has one id at a fixed place."""

from collections import defaultdict
from collections.abc import Iterable

from taskbus.api.route import Route
from taskbus.model.errors import TaskbusError

_ID_POSITION = 3


class Router:
    def __init__(self, routes: Iterable[Route]) -> None:
        self._by_shape: dict[str, dict[str, Route]] = defaultdict(dict)
        for route in routes:
            shape = route.path.replace(f"{{{route.path_parameter}}}", "\0")
            self._by_shape[shape][route.method] = route

    def methods(self, path: str) -> tuple[dict[str, Route], tuple[str, ...]]:
        """The path's routes by method, and its id if it has one."""
        parts = path.split("/")
        if len(parts) > _ID_POSITION and parts[_ID_POSITION]:
            identifier, parts[_ID_POSITION] = parts[_ID_POSITION], "\0"
            if routes := self._by_shape.get("/".join(parts)):
                return routes, (identifier,)
        if routes := self._by_shape.get(path):
            return routes, ()
        raise TaskbusError("not_found", f"There is no route {path[:200]}; /docs lists them all")
