"""Roles and branches as rows store them: the matching form, and the user's spelling only where it differs."""

from functools import lru_cache

from taskbus.engine.records import ROLE_SEPARATOR, MemberRow
from taskbus.model.names import name_key, name_keys


@lru_cache(maxsize=4096)
def stored_roles(roles: tuple[str, ...], field: str) -> tuple[str, tuple[str, ...] | None]:
    keys = name_keys(roles, field)
    return ROLE_SEPARATOR.join(keys), None if tuple(keys) == roles else roles


def stored_branch(branch: str | None) -> tuple[str | None, str | None]:
    key = None if branch is None else name_key(branch, "branch")
    return key, None if key == branch else branch


def roles_of(member: MemberRow) -> list[str]:
    return member.roles or member.role_key.split(ROLE_SEPARATOR)
