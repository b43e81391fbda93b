"""Issuing and revoking keys and worker tokens."""

import hmac

from taskbus.access import api_keys, tokens
from taskbus.engine.records import KeyRecord
from taskbus.engine.verbs.access import AddKey, GrantToken, ListKeys, RevokeKey
from taskbus.model.access import Key, KeyDraft, NewKey, Token, TokenRequest
from taskbus.model.base import Created, Page, PageQuery
from taskbus.model.cursors import read_cursor, write_cursor
from taskbus.model.times import from_millis
from taskbus.service.context import Call
from taskbus.service.profiles import ensure_profile


def _shown(record: KeyRecord) -> Key:
    return Key(record.key_id, record.name, record.scope, from_millis(record.created_at))


async def create_key(call: Call, body: KeyDraft) -> Created[NewKey]:
    """A repeat must show the same key, which is never stored. So a key is derived from its random id and
    from the creator's own key, which Redis does not have either."""

    def text_of(record: KeyRecord) -> str:
        entropy = hmac.digest(
            call.principal.bearer.encode(), record.key_id.encode() + call.principal.secret, "sha256"
        )
        return api_keys.key_text(call.principal.workspace, entropy)

    draft = api_keys.key_record(body.scope, body.name)
    record = await call.run(AddKey(api_keys.key_digest(text_of(draft)), draft))
    created_at = from_millis(record.created_at)
    return Created(NewKey(record.key_id, record.name, record.scope, created_at, key=text_of(record)))


async def list_keys(call: Call, query: PageQuery) -> Page[Key]:
    after = read_cursor(query.cursor, tuple[int, str]) or (0, "")
    records = {(record.created_at, record.key_id): record for record in await call.run(ListKeys())}
    later = sorted(position for position in records if position > after)
    page = later[: query.limit]
    return Page(
        [_shown(records[position]) for position in page], write_cursor(page[-1] if later != page else None)
    )


async def revoke_key(call: Call, key_id: str) -> None:
    await call.run(RevokeKey(key_id))


async def issue_token(call: Call, worker_id: str, body: TokenRequest) -> Token:
    await ensure_profile(call, worker_id)
    grant = await call.run(GrantToken(worker_id))
    expires_at = grant.now + body.ttl_seconds * 1000
    claims = tokens.TokenClaims(call.principal.workspace, worker_id, grant.token_epoch, expires_at / 1000)
    return Token(tokens.write_token(claims, call.principal.secret), from_millis(expires_at))
