-- Does one more slice of a chore. Answers with the chore while it is unfinished.
-- Request: chore.
-- Flags: allow-oom
local chores = require('lib.chores')
local step = require('lib.step')

return function(request)
  local isPending = redis.call('SISMEMBER', step.keys.chores, request.chore) == 1
  return cmsgpack.pack(isPending and chores.continue(request.chore) or nil)
end
