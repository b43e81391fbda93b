-- Access keys are stored by the digest of their secret.
local step = require('lib.step')

local accessKeys = {}

function accessKeys.add(digest, key)
  key.createdAt = step.now
  redis.call('HSET', step.keys.accessKeys, digest, cmsgpack.pack(key))
  return key
end

-- Every key, and the digest of each by its id.
function accessKeys.all()
  local stored, keys, digests = redis.call('HGETALL', step.keys.accessKeys), {}, {}
  for slot = 1, #stored, 2 do
    local key = cmsgpack.unpack(stored[slot + 1])
    keys[#keys + 1], digests[key.keyId] = key, stored[slot]
  end
  return keys, digests
end

return accessKeys
