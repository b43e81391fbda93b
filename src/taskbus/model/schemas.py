"""A queue's `resultSchema`."""

from functools import lru_cache
from itertools import islice

import jsonschema_rs
from msgspec import Raw, UnsetType

from taskbus.model import limits, user_json
from taskbus.model.errors import invalid
from taskbus.model.user_json import UserJson

_SHOWN_FAULTS = 5
_FAULT_LENGTH = 200


@lru_cache(maxsize=limits.QUEUES)
def _validator(schema: str) -> jsonschema_rs.Validator:
    # Offline: a `$ref` may point only inside the schema, never at the network or a file.
    return jsonschema_rs.validator_for(user_json.decode_exactly(schema), validate_formats=True, offline=True)


def checked_schema(raw: Raw | UnsetType) -> UserJson | None:
    schema = user_json.optional(raw, "resultSchema", limits.SCHEMA_BYTES)
    if schema and not isinstance(user_json.decode_exactly(schema.text), dict | bool):
        raise invalid("resultSchema", "must be a JSON Schema, which is an object")
    try:
        if schema:
            _validator(schema.text)
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        cause = str(error).partition("\n")[0][:_FAULT_LENGTH]
        raise invalid("resultSchema", f"is not a JSON Schema that stands on its own: {cause}") from None
    return schema


def _described(error: jsonschema_rs.ValidationError) -> str:
    """A message starts with the value, which may be long, and ends with the reason."""
    field = ".".join(["result", *map(str, error.instance_path)])
    return f"`{field[:_FAULT_LENGTH]}`: {error.message[-_FAULT_LENGTH:]}"


def schema_fault(schema: str, result: str) -> str | None:
    """What is wrong with a result, field by field, or None."""
    validator, value = _validator(schema), user_json.decode_exactly(result)
    if validator.is_valid(value):
        return None
    return "; ".join(map(_described, islice(validator.iter_errors(value), _SHOWN_FAULTS)))
