"""How commands find a running server and call it."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Remote:
    data_dir: Annotated[
        Path | None,
        Parameter(help="Find the server through this folder, if TASKBUS_URL and TASKBUS_KEY are not set."),
    ] = None
    config: Annotated[Path | None, Parameter(help="The settings file that names the data folder.")] = None

    def url_and_key(self) -> tuple[str, str]:
        from taskbus.model.errors import SetupError

        url, key = os.environ.get("TASKBUS_URL"), os.environ.get("TASKBUS_KEY")
        if url and key:
            return url, key
        from taskbus.runtime.data_folder import DataFolder
        from taskbus.runtime.settings import load_settings

        settings = load_settings(self.config, data_dir=self.data_dir)
        folder = DataFolder(settings.data_dir)
        own_url = folder.read(folder.url_file)
        if not (url := url or own_url):
            raise SetupError(
                f"No server is running on {folder.path}. Start `taskbus serve`, "
                "or set TASKBUS_URL and TASKBUS_KEY."
            )
        # The folder's key goes only to the folder's own server.
        key = key or (folder.read(folder.admin_key_file) if url.rstrip("/") == own_url else None)
        if not (key := key or (settings.admin_key.get_secret_value() if settings.admin_key else None)):
            raise SetupError(f"There is no key for {url}. Set TASKBUS_KEY.")
        return url, key

    def request(self, method: str, path: str, **options: Any) -> Any:
        import httpx

        from taskbus.model.errors import SetupError, TaskbusError

        url, key = self.url_and_key()
        # httpx would refuse it too, but with the key in its message.
        if not (key.isascii() and key.isprintable()) or " " in key:
            raise SetupError("TASKBUS_KEY must be printable ASCII without spaces.")
        try:
            response = httpx.request(
                method, f"{url.rstrip('/')}/v1{path}", headers={"Authorization": f"Bearer {key}"}, **options
            )
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise SetupError(f"No answer from Taskbus at {url}: {error}") from None
        if response.status_code == httpx.codes.NO_CONTENT:
            return None
        with suppress(ValueError, KeyError, TypeError):
            answer = response.json()
            if response.is_success:
                return answer
            raise TaskbusError(answer["code"], answer["detail"])
        raise SetupError(f"The answer from {url} (status {response.status_code}) is not from Taskbus.")
