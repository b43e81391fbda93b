"""A queue's `resultSchema`."""

import re
from functools import lru_cache
from itertools import islice

import jsonschema_rs

from taskbus.model import limits, user_json

_SHOWN_FAULTS = 5
_FAULT_LENGTH = 200
_SMALL_RESULT = 2048
_SMALL_WORK = 200_000  # characters of schema times characters of result
# Keywords whose cost the sizes do not bound, and escapes that could spell them.
_COSTLY = re.compile(r'[rR]ef"|"pattern|"regex"|"unevaluated|\\u00[2-7]')


@lru_cache(maxsize=limits.QUEUES)
def _validator(schema: str) -> jsonschema_rs.Validator:
    # Offline: a `$ref` may point only inside the schema, never at the network or a file.
    return jsonschema_rs.validator_for(user_json.decode_exactly(schema), validate_formats=True, offline=True)


def _described(error: jsonschema_rs.ValidationError) -> str:
    """A message starts with the value, which may be long, and ends with the reason."""
    field = ".".join(["result", *map(str, error.instance_path)])
    return f"`{field[:_FAULT_LENGTH]}`: {error.message[-_FAULT_LENGTH:]}"


def schema_fault(schema: str, result: str | None) -> str | None:
    """What is wrong with a result, field by field, or with no result, what is wrong with the schema."""
    try:
        validator = _validator(schema)
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        cause = str(error).partition("\n")[0][:_FAULT_LENGTH]
        return f"`resultSchema` is not a JSON Schema that stands on its own: {cause}"
    if result is None or validator.is_valid(value := user_json.decode_exactly(result)):
        return None
    try:
        if len(result) > _SMALL_RESULT:
            # Listing faults finds them all first, and there can be 100,000. This stops at the first.
            validator.validate(value)
    except jsonschema_rs.ValidationError as error:
        return _described(error)
    return "; ".join(map(_described, islice(validator.iter_errors(value), _SHOWN_FAULTS)))


def is_quick(schema: str, result: str | None) -> bool:
    """Whether `schema_fault` is sure to take a few milliseconds at most."""
    size = len(result or "")
    return size <= _SMALL_RESULT and len(schema) * size <= _SMALL_WORK and not _COSTLY.search(schema)
