-- The holder says that the work cannot be done. Answers with the segment's status.
-- Request: ticket, reason. Refusals: assignment_ended. Events: segment.failed.
-- Flags: allow-oom
local assignments = require('lib.assignments')
local transition = require('lib.transition')

return function(request)
  local member = assignments.getHeld(request.ticket)
  transition.fail(member, request.reason)
  return cmsgpack.pack(member.status)
end
