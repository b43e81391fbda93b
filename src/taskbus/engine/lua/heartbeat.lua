-- Renews a lease, and says whether a preassignment is waiting.
-- Request: ticket. Refusals: assignment_ended.
-- Flags: allow-oom
local assignments = require('lib.assignments')
local reach = require('lib.reach')
local step = require('lib.step')
local transition = require('lib.transition')

return function(request)
  local member = assignments.getHeld(request.ticket)
  transition.renew(member)
  local isWaiting = redis.call('EXISTS', step.keys.reserved .. member.workerId) == 1
    and (not reach.current() or assignments.oldestReserved(member.workerId) ~= nil)
  return { expiresAt = member.deadline, preassignedWaiting = isWaiting }
end
