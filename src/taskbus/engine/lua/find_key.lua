-- Request: digest.
-- Flags: no-writes
local step = require('lib.step')

return function(request)
  return redis.call('HGET', step.keys.accessKeys, request.digest) or nil
end
