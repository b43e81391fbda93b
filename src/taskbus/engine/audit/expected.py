"""What the derived keys must hold."""

from collections import defaultdict
from enum import Enum

Entries = dict[str, object]


class Wanted(Enum):
    """Stands for a value that the records do not give."""

    PRESENT = "present"
    OPTIONAL = "optional"


class Expected:
    """Entries by key. A hash's values are text, a sorted set's are scores, and a set's are True."""

    def __init__(self) -> None:
        self.keys: defaultdict[str, dict[str, Entries]] = defaultdict(dict)

    def __call__(self, name: str, suffix: str = "") -> Entries:
        return self.keys[name].setdefault(suffix, {})
