-- The families whose review has waited long enough for its own request to be presumed dead.
-- Request: olderMillis.
-- Flags: no-writes
local step = require('lib.step')

return function(request)
  return redis.call('ZRANGEBYSCORE', step.keys.reviews, '-inf', step.now - request.olderMillis, 'LIMIT', 0, 100)
end
