"""Whether a caller may use a route at all. Which records they reach is decided in Redis."""

from taskbus.access.authenticator import Principal
from taskbus.api.route import Route
from taskbus.model.access import DEFAULT_WORKSPACE
from taskbus.model.errors import TaskbusError


def authorize(principal: Principal, route: Route, ids: tuple[str, ...]) -> None:
    if principal.scope not in route.scopes:
        allowed = ", ".join(sorted(route.scopes))
        raise TaskbusError(
            "forbidden", f"The scope `{principal.scope}` does not allow this; these do: {allowed}"
        )
    own_id = principal.credential.worker_id
    if own_id is not None and route.path_parameter == "workerId" and ids[0] != own_id:
        raise TaskbusError("forbidden", "A worker token reaches only its own worker")
    if route.is_for_operator and principal.workspace != DEFAULT_WORKSPACE:
        raise TaskbusError("forbidden", f"Only an admin of the workspace '{DEFAULT_WORKSPACE}' may do this")
    if reach := principal.credential.reach:
        for limit in reach.__struct_fields__:
            if getattr(reach, limit) is not None and limit not in route.narrows:
                raise TaskbusError(
                    "forbidden", f"This reaches across {limit}, and the key is limited to some"
                )
