"""Each workspace's signing secret, read from Redis once."""

from taskbus.engine.engine import Engine
from taskbus.engine.workspaces import open_workspace, workspace_exists
from taskbus.model.access import WORKSPACE_NAME


class WorkspaceSecrets:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._known: dict[str, bytes] = {}

    async def find(self, workspace: str) -> bytes | None:
        """`workspace` comes from a credential that has not been checked yet."""
        if workspace not in self._known:
            if not (WORKSPACE_NAME.fullmatch(workspace) and await workspace_exists(self._engine, workspace)):
                return None
            self._known[workspace] = await open_workspace(self._engine, workspace)
        return self._known[workspace]
