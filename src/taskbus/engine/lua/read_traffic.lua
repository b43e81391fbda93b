-- The counts of HTTP requests, as fields and values in turn.
-- Flags: no-writes
local step = require('lib.step')

return function()
  return redis.call('HGETALL', step.keys.traffic)
end
