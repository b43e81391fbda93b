-- The holder says that the work cannot be done.
-- Request: ticket, reason. Refusals: assignment_ended. Events: segment.failed.
-- Flags: allow-oom
local assignments = require('lib.assignments')
local transition = require('lib.transition')

return function(request)
  transition.fail(assignments.getHeld(request.ticket), request.reason)
end
