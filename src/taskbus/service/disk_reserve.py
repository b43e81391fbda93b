"""Keeps the last of the disk for finishing work: Redis exits when it cannot write down a step."""

import shutil
from pathlib import Path
from typing import NamedTuple

from taskbus.model.errors import TaskbusError
from taskbus.model.limits import MIB


class DiskReserve(NamedTuple):
    folder: Path
    least_bytes: int

    def admit_tasks(self) -> None:
        if shutil.disk_usage(self.folder).free < self.least_bytes:
            raise TaskbusError(
                "unavailable",
                f"The data folder's disk is nearly full, with under {self.least_bytes / MIB:,.0f} MiB free "
                "(`disk-reserve-mib`); work already queued can still be finished",
            )
