-- Request: digest, key. Refusals: invalid.
-- Flags: allow-oom
local accessKeys = require('lib.access_keys')
local limits = require('shared.limits')
local step = require('lib.step')

return function(request)
  if redis.call('HLEN', step.keys.accessKeys) >= limits.KEYS then
    step.refuse('invalid', 'A workspace may have at most ' .. limits.KEYS .. ' keys; revoke some')
  end
  return accessKeys.add(request.digest, request.key)
end
