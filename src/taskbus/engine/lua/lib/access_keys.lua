-- Access keys are stored by the digest of their secret.
local step = require('lib.step')

local accessKeys = {}

function accessKeys.add(digest, key)
  key.createdAt = step.now
  redis.call('HSET', step.keys.accessKeys, digest, cmsgpack.pack(key))
  return key
end

-- The digest of the key that the workspace was opened with, even if it has been revoked since.
function accessKeys.first()
  return redis.call('HGET', step.keys.meta, 'firstKey')
end

function accessKeys.replaceFirst(digest, key)
  local earlier = accessKeys.first()
  if earlier then redis.call('HDEL', step.keys.accessKeys, earlier) end
  redis.call('HSET', step.keys.meta, 'firstKey', digest)
  return accessKeys.add(digest, key)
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
