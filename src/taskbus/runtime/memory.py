"""How much memory the embedded server may fill. Unlimited, it would be killed instead of refusing work."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def _group_limits(root: Path) -> Iterator[int]:
    """Those of this process's control group and of each above it, as a container or systemd sets them."""
    files = [root / "sys/fs/cgroup/memory/memory.limit_in_bytes"]
    with suppress(OSError):
        _, _, own = (root / "proc/self/cgroup").read_text().partition("0::/")
        group = Path(own.strip())
        files += [root / "sys/fs/cgroup" / each / "memory.max" for each in (group, *group.parents)]
    for file in files:
        # A group without a limit has no such file, or one that says `max`.
        with suppress(OSError, ValueError):
            yield int(file.read_text())


def default_redis_bytes(root: Path = Path("/")) -> int:
    """Half: the rest is for the service, for work being finished, and for the fork that rewrites the log."""
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *_group_limits(root)]) // 2
