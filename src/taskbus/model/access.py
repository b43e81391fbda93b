"""Keys, tokens and who is calling."""

import re
from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta

from taskbus.model import limits
from taskbus.model.base import Reply, Request

DEFAULT_WORKSPACE = "default"
WORKSPACE_NAME = re.compile(r"[a-z0-9][a-z0-9-]{0,62}")

KeyScope = Literal["admin", "supervisor", "producer"]
Scope = KeyScope | Literal["worker"]


class KeyDraft(Request):
    scope: KeyScope
    name: Annotated[str, Meta(max_length=limits.NAME_LENGTH, description="What the key is for.")] = ""


class Key(Reply):
    key_id: str
    name: str
    scope: KeyScope
    created_at: datetime


class NewKey(Key, kw_only=True):
    key: Annotated[str, Meta(description="Shown this once; only its hash is stored.")]


class TokenRequest(Request):
    ttl_seconds: Annotated[int, Meta(ge=1, le=limits.SECONDS)] = 28_800


class Token(Reply):
    token: str
    expires_at: datetime
