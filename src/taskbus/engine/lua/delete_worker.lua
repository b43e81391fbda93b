-- Puts back a worker's work and forgets them. Answers with the chore that is left, if any.
-- Request: workerId. Refusals: not_found. Events: segment.unassigned.
-- Flags: allow-oom
local roster = require('lib.roster')
local workers = require('lib.workers')

return function(request)
  -- Deactivated first, so that the events still carry the profile.
  local record = workers.getToChange(request.workerId)
  record.active = false
  local _, chore = roster.save(record)
  workers.remove(request.workerId)
  return cmsgpack.pack(chore)
end
