"""Bundles the Lua files into one Redis function library.

Functions, unlike scripts, keep their modules and memos between calls. The library's name holds a hash
of its source, so two releases can run side by side on one Redis.
"""

import re
from collections.abc import Sequence
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import NamedTuple

import msgspec

from taskbus.engine import keys, records
from taskbus.model import limits

_FLAGS = re.compile(r"^-- Flags: (.+)$", re.MULTILINE)

# Redis hides Lua's own libraries while it loads functions, so a module runs when it is first needed.
_LOADER = """
local sources, modules = {}, {}
local function require(name)
  modules[name] = modules[name] or sources[name]()
  return modules[name]
end
"""

# Redis reaches a function's globals through a metatable, so each module keeps its own copies.
_GLOBALS = "redis, cmsgpack, string, table, math, ipairs, pairs, next, type, tonumber, unpack"

_IN_MEMORY_FIELDS = {
    "task": ("id", "before"),
    "family": ("id", "task", "members", "indexed", "countedBans", "countedPlaces"),
    "member": ("id", "family"),
}


class Library(NamedTuple):
    name: str
    source: str


def _record(names: Sequence[str], spare: Sequence[str]) -> str:
    """Naming the fields that Lua adds later sizes the table once."""
    fields = [f"{name} = {name}" for name in names] + [f"{name} = nil" for name in spare]
    return f"{{ {', '.join(fields)} }}"


def _pack(names: Sequence[str]) -> str:
    header = "".join(f"\\{byte}" for byte in msgspec.msgpack.encode([None] * len(names))[: -len(names)])
    return f"return '{header}' .. cmsgpack.pack({', '.join(f'record.{name}' for name in names)})"


def _row_codecs() -> str:
    """Spelled out per field, because a loop over field names is far slower, and so is unpacking a row
    into a list first. `read` gives the row that starts at an offset, and the offset of what follows."""
    codecs = []
    for kind, row in records.ROWS.items():
        names, spare = row.__struct_encode_fields__, _IN_MEMORY_FIELDS[kind]
        common = names[: -len(row.__struct_defaults__)]
        has_rare = " or ".join(f"record.{name} ~= nil" for name in names[len(common) :])
        codecs.append(f"""{kind} = {{
            read = function(text, offset)
              local length, first = openArray(text, offset)
              local following, {", ".join(names)} = cmsgpack.unpack_limit(text, length, first)
              return length > {len(common)} and {_record(names, spare)} or {_record(common, spare)}, following
            end,
            pack = function(record) if {has_rare} then {_pack(names)} end {_pack(common)} end }}""")
    return f"local openArray = require('lib.packed').openArray return {{ {', '.join(codecs)} }}"


def _table(values: dict[str, object]) -> str:
    return "return { " + ", ".join(f"{name} = {value!r}" for name, value in values.items()) + " }"


def _files(folder: str) -> dict[str, str]:
    entries = files("taskbus.engine").joinpath("lua", folder).iterdir()
    found = {entry.name[:-4]: entry.read_text("utf-8") for entry in entries if entry.name.endswith(".lua")}
    return dict(sorted(found.items()))


@cache
def library() -> Library:
    verbs = _files("")
    modules = {
        "shared.keys": _table({**keys.KEYS}),
        "shared.limits": _table({name: value for name, value in vars(limits).items() if name.isupper()}),
        "shared.rows": _row_codecs(),
        **{f"lib.{name}": text for name, text in _files("lib").items()},
        **verbs,
    }
    body = _LOADER + "".join(
        f"sources['{name}'] = function() local {_GLOBALS} = {_GLOBALS} {text}\nend\n"
        for name, text in modules.items()
    )
    name = "taskbus_" + sha256(body.encode()).hexdigest()[:12]
    for verb, text in verbs.items():
        flags = ", ".join(repr(flag) for line in _FLAGS.findall(text) for flag in line.split(", "))
        body += (
            f"redis.register_function {{ function_name = '{name}_{verb}', flags = {{ {flags} }}, callback = "
            f"function(keys, args) return require('lib.run')(require('{verb}'), keys[1], args) end }}\n"
        )
    return Library(name, f"#!lua name={name}\n{body}")
