-- A task's status, derived from its counts of segments, and the indexes and events that follow from it.
local journal = require('lib.journal')
local queues = require('lib.queues')
local step = require('lib.step')

local taskState = {}
local STATUSES = { 'scheduled', 'queued', 'preassigned', 'assigned', 'failed', 'completed', 'cancelled' }
local ANNOUNCED = { completed = 'task.completed', cancelled = 'task.cancelled' }

local function statusOf(task)
  if task.cancelled > 0 then return 'cancelled' end
  if task.failed > 0 then return 'failed' end
  if task.completed == task.segments then return 'completed' end
  return task.assigned + task.completed > 0 and 'in_progress' or 'queued'
end

function taskState.start(task)
  task.status, task.segments = 'queued', 0
  for _, status in ipairs(STATUSES) do task[status] = 0 end
end

-- Counts one segment's change of status. A new segment comes from nil.
function taskState.count(task, from, to)
  if from then
    task[from] = task[from] - 1
    queues.count(task.queue, from, -1)
  else
    task.segments = task.segments + 1
  end
  task[to] = task[to] + 1
  queues.count(task.queue, to, 1)
  task.status = statusOf(task)
  task.finishedAt = (task.status == 'completed' or task.status == 'cancelled') and (task.finishedAt or step.now) or nil
end

-- Adds all of a task's segments to its queue's counts, or with -1 takes them out.
function taskState.countAll(task, sign)
  for _, status in ipairs(STATUSES) do queues.count(task.queue, status, sign * task[status]) end
end

function taskState.of(task)
  return {
    status = task.status,
    unfinishedIn = task.completed + task.cancelled < task.segments and task.queue,
    wakeAt = task.scheduled > 0 and task.notBefore,
  }
end

function taskState.publish(task, before)
  local after = taskState.of(task)
  if before.unfinishedIn ~= after.unfinishedIn then
    if before.unfinishedIn then redis.call('SREM', step.keys.unfinished .. before.unfinishedIn, task.id) end
    if after.unfinishedIn then redis.call('SADD', step.keys.unfinished .. after.unfinishedIn, task.id) end
  end
  if after.wakeAt and after.wakeAt ~= before.wakeAt then
    redis.call('ZADD', step.keys.schedules, after.wakeAt, task.id)
  elseif before.wakeAt and not after.wakeAt then
    redis.call('ZREM', step.keys.schedules, task.id)
  end
  if before.status ~= after.status and ANNOUNCED[after.status] then
    journal.event(ANNOUNCED[after.status], task)
  end
end

return taskState
