"""An example of each body, by the name of its schema. A test checks each against that schema."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any

EXAMPLES: dict[str, Any] = {
    name: example
    for module in iter_modules(__path__)
    for name, example in import_module(f"{__name__}.{module.name}").EXAMPLES.items()
}
