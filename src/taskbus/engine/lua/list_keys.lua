-- Flags: no-writes
local accessKeys = require('lib.access_keys')

return function()
  return (accessKeys.all())
end
