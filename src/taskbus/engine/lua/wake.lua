-- One slice of the tasks whose `notBefore`, escalation or `dueAt` has come. Answers whether more may be due.
-- Events: segment.queued, segment.preassigned, task.overdue, task.escalated.
-- Flags: allow-oom
local escalations = require('lib.escalations')
local schedules = require('lib.schedules')
local step = require('lib.step')
local store = require('lib.store')

local SLICE_SEGMENTS = 100

return function()
  local segments = 0
  for _, taskId in ipairs(redis.call('ZRANGEBYSCORE', step.keys.schedules, '-inf', step.now, 'LIMIT', 0, SLICE_SEGMENTS)) do
    local task = store.task(taskId)
    if task.scheduled > 0 then schedules.apply(task) end
    escalations.apply(task)
    segments = segments + task.segments
    if segments >= SLICE_SEGMENTS then break end
  end
  return segments > 0
end
