-- Request: id. Refusals: not_found.
-- Flags: allow-oom
local checkPool = require('lib.check_pool')

return function(request)
  checkPool.remove(checkPool.get(request.id))
end
