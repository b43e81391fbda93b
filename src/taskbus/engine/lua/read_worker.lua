-- Request: workerId. Refusals: not_found.
-- Flags: no-writes
local views = require('lib.views')
local workers = require('lib.workers')

return function(request)
  return (views.worker(workers.get(request.workerId)))
end
