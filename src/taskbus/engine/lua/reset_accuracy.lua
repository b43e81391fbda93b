-- Lets a worker's measurement start again.
-- Request: workerId. Refusals: not_found.
-- Flags: allow-oom
local grades = require('lib.grades')
local views = require('lib.views')
local workers = require('lib.workers')

return function(request)
  return (views.worker((grades.measure(cmsgpack.unpack(workers.get(request.workerId).packed), 0, 0))))
end
