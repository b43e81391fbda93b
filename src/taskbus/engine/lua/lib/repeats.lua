-- First replies, by Idempotency-Key. A claim is the key with the fingerprint of its request.
local step = require('lib.step')

local repeats = {}
local SECONDS = 86400

-- The first reply and whether it was a refusal, or nil.
function repeats.find(claim)
  local earlier = redis.call('GET', step.keys.repeats .. claim.key)
  if not earlier then return nil end
  local fingerprint, reply, refused = cmsgpack.unpack(earlier)
  if fingerprint ~= claim.fingerprint then step.refuse('invalid', '`Idempotency-Key` was already used with another request') end
  return reply, refused
end

function repeats.record(claim, reply, refused)
  redis.call('SET', step.keys.repeats .. claim.key, cmsgpack.pack(claim.fingerprint, reply, refused), 'EX', SECONDS)
end

function repeats.forget(claim)
  redis.call('DEL', step.keys.repeats .. claim.key)
end

return repeats
