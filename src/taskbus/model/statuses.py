from typing import Literal

SegmentStatus = Literal["scheduled", "queued", "preassigned", "assigned", "failed", "completed", "cancelled"]
TaskStatus = Literal["queued", "in_progress", "completed", "disputed", "failed", "cancelled"]
Decision = Literal["pending", "agreed", "disputed", "resolved"]
