"""Finds out who sent a bearer credential."""

import math
import time
from typing import NamedTuple

from taskbus.access import api_keys, tokens
from taskbus.access.signing import WorkspaceSecrets
from taskbus.engine.calls import Credential
from taskbus.engine.engine import Engine
from taskbus.engine.verbs.access import FindKey
from taskbus.model.access import Scope
from taskbus.model.errors import TaskbusError

_REMEMBERED_CREDENTIALS = 50_000
# Every Redis step checks the credential itself. This only bounds how long a revoked key can be told
# what is wrong with a request that never reaches Redis.
_KEY_MEMORY_SECONDS = 1


class Principal(NamedTuple):
    workspace: str
    secret: bytes
    scope: Scope
    credential: Credential
    bearer: str


class Authenticator:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._secrets = WorkspaceSecrets(engine)
        self._remembered: dict[str, tuple[Principal | None, float]] = {}

    async def principal(self, authorization: str | None) -> Principal:
        if authorization is None:
            raise TaskbusError("unauthenticated", "Send the header `Authorization: Bearer <key or token>`")
        principal, valid_until = self._remembered.get(authorization, (None, -math.inf))
        if principal and time.time() < valid_until:
            return principal
        scheme, _, bearer = authorization.partition(" ")
        if scheme.lower() != "bearer":
            raise TaskbusError("unauthenticated", "The `Authorization` header must start with `Bearer`")
        bearer = bearer.strip()
        look_up = self._worker if bearer.startswith(tokens.TOKEN_PREFIX) else self._key_holder
        principal, valid_until = await look_up(bearer)
        if len(self._remembered) >= _REMEMBERED_CREDENTIALS:
            self._remembered.clear()
        self._remembered[authorization] = principal, valid_until
        return principal

    async def _key_holder(self, key: str) -> tuple[Principal, float]:
        workspace, digest = api_keys.workspace_of(key), api_keys.key_digest(key)
        secret = await self._secrets.find(workspace)
        record = await self._engine.run(workspace, FindKey(digest)) if secret else None
        if not (secret and record):
            raise TaskbusError("unauthenticated", "The key is not known, or has been revoked")
        credential = Credential(actor=f"key:{record.key_id}", key_digest=digest)
        return Principal(workspace, secret, record.scope, credential, key), time.time() + _KEY_MEMORY_SECONDS

    async def _worker(self, token: str) -> tuple[Principal, float]:
        claims = await tokens.read_token(token, self._secrets)
        secret = await self._secrets.find(claims.workspace)
        if not secret or time.time() >= claims.expires_at:
            raise TaskbusError("unauthenticated", "The worker token has expired")
        credential = Credential(
            f"worker:{claims.worker_id}", worker_id=claims.worker_id, token_epoch=claims.epoch
        )
        return Principal(claims.workspace, secret, "worker", credential, token), claims.expires_at
