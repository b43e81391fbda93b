-- One slice of the tasks whose `notBefore` has come. Answers whether more may be due.
-- Events: segment.queued, segment.preassigned.
-- Flags: allow-oom
local schedules = require('lib.schedules')
local step = require('lib.step')
local store = require('lib.store')

local SLICE_SEGMENTS = 100

return function()
  local segments = 0
  for _, taskId in ipairs(redis.call('ZRANGEBYSCORE', step.keys.schedules, '-inf', step.now, 'LIMIT', 0, SLICE_SEGMENTS)) do
    local task = store.task(taskId)
    schedules.apply(task)
    segments = segments + task.segments
    if segments >= SLICE_SEGMENTS then return true end
  end
  return false
end
