-- Ends a task's unfinished segments and removes every entry of it, which frees its ids.
-- Request: taskId. Refusals: not_found. Events: segment.cancelled, task.deleted.
-- Flags: allow-oom
local payloads = require('lib.payloads')
local step = require('lib.step')
local store = require('lib.store')
local taskState = require('lib.task_state')
local transition = require('lib.transition')

return function(request)
  local task = store.getTask(request.taskId)
  local families = store.familiesOf(task)
  for _, family in ipairs(families) do store.touch(family) end
  transition.cancelAll(task)
  taskState.countAll(task, -1)
  payloads.remove(task, families)
  redis.call('HDEL', step.keys.familyLists, task.id)
  task.deleted = true
end
