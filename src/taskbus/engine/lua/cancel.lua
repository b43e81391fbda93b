-- Ends a task's unfinished segments and keeps its record.
-- Request: taskId. Refusals: not_found. Events: segment.cancelled, task.cancelled.
-- Flags: allow-oom
local store = require('lib.store')
local transition = require('lib.transition')
local views = require('lib.views')

return function(request)
  local task = store.getTask(request.taskId)
  transition.cancelAll(task)
  return views.task(task)
end
