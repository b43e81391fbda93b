"""What Linux's /proc says of a process."""

import os
from pathlib import Path


def descendants(pid: int) -> list[int]:
    children = [
        int(child)
        for path in Path(f"/proc/{pid}/task").glob("*/children")
        for child in path.read_text().split()
    ]
    return children + [each for child in children for each in descendants(child)]


def _megabytes(pid: int, field: str) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split(f"{field}:")[1].split()[0]) * 1024 / 1e6


def resident_megabytes(pid: int) -> float:
    return _megabytes(pid, "VmRSS")


def peak_megabytes(pid: int) -> float:
    return _megabytes(pid, "VmHWM")


def cpu_seconds(pids: set[int]) -> float:
    fields = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids)
    return sum(int(each[11]) + int(each[12]) for each in fields) / os.sysconf("SC_CLK_TCK")


def program_name(pid: int) -> str:
    return Path(f"/proc/{pid}/comm").read_text().strip()
