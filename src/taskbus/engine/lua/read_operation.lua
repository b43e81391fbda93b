-- Request: id. Refusals: not_found.
-- Flags: no-writes
local operations = require('lib.operations')

return function(request)
  return operations.get(request.id)
end
