-- Request: taskId. Refusals: not_found.
-- Flags: no-writes
local store = require('lib.store')
local views = require('lib.views')

return function(request)
  return views.task(store.getAnyTask(request.taskId))
end
