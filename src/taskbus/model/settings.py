from typing import Annotated, Literal

from msgspec import Meta

from taskbus.model.base import Reply

ScoreSource = Literal["profile", "measured"]


class WorkspaceSettings(Reply, forbid_unknown_fields=True):
    score_source: Annotated[
        ScoreSource,
        Meta(description="What `scoreAbove` is compared with: the profile's `score`, or the accuracy."),
    ] = "profile"
