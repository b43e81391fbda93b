-- Renews a lease, and says whether a preassignment is waiting.
-- Request: ticket. Refusals: assignment_ended.
-- Flags: allow-oom
local assignments = require('lib.assignments')
local step = require('lib.step')
local transition = require('lib.transition')

return function(request)
  local member = assignments.getHeld(request.ticket)
  transition.renew(member)
  return { expiresAt = member.deadline, preassignedWaiting = redis.call('EXISTS', step.keys.reserved .. member.workerId) == 1 }
end
