"""Findings in plain words. One fault can touch a million entries, so only the first are kept."""

MOST_FINDINGS = 1000


class Findings:
    def __init__(self) -> None:
        self._kept: dict[str, None] = {}
        self._dropped = 0

    def add(self, finding: str) -> None:
        """A scan may give an entry twice."""
        if len(self._kept) < MOST_FINDINGS:
            self._kept[finding] = None
        else:
            self._dropped += 1

    def listed(self) -> list[str]:
        return list(self._kept) + ([f"There are {self._dropped:,} more findings"] if self._dropped else [])
