-- Request: id. Refusals: not_found.
-- Flags: no-writes
local checkPool = require('lib.check_pool')

return function(request)
  local check = checkPool.get(request.id)
  return { check, checkPool.payloads(check) }
end
