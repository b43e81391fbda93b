from taskbus.engine.verbs.quality import ReadSettings, SaveSettings
from taskbus.model.settings import WorkspaceSettings
from taskbus.service.context import Call


async def get_settings(call: Call) -> WorkspaceSettings:
    return await call.run(ReadSettings())


async def put_settings(call: Call, body: WorkspaceSettings) -> WorkspaceSettings:
    await call.finish(await call.run(SaveSettings(body.score_source)))
    return body
