-- Lets one process at a time perform a duty. Answers whether the turn is, or is still, this holder's.
-- Request: duty, holder, millis.
-- Flags: allow-oom
local step = require('lib.step')

return function(request)
  local key = step.keys.turns .. request.duty
  local isOurs = (redis.call('GET', key) or request.holder) == request.holder
  if isOurs then redis.call('SET', key, request.holder, 'PX', request.millis) end
  return isOurs
end
