-- Request: key. Refusals: not_found.
-- Flags: no-writes
local queues = require('lib.queues')

return function(request)
  return queues.view(queues.get(request.key))
end
