-- What surrounds every verb: the caller's credential, Idempotency-Key, and saving what changed.
--
-- A verb gets its request and returns a table, MessagePack it has already joined, or nil. To refuse yet
-- keep its writes, it returns a refusal instead of raising one. A refusal travels inside an array.
local holds = require('lib.holds')
local journal = require('lib.journal')
local lanes = require('lib.lanes')
local memo = require('lib.memo')
local queues = require('lib.queues')
local step = require('lib.step')
local store = require('lib.store')
local workers = require('lib.workers')

local REPEAT_SECONDS = 86400
local readCaller = memo(5000, cmsgpack.unpack)

-- Checked here, in the verb's own step, so that a revocation holds at once in every process.
local function authenticate(caller)
  if caller.keyDigest and redis.call('HEXISTS', step.keys.accessKeys, caller.keyDigest) == 0 then
    step.refuse('unauthenticated', 'The key has been revoked')
  end
  if caller.tokenEpoch then
    local worker = workers.find(caller.workerId)
    if not worker or worker.tokenEpoch ~= caller.tokenEpoch then
      step.refuse('unauthenticated', "The token's worker was deactivated or deleted")
    end
  end
end

local function perform(verb, arguments)
  local caller, repeatKey, fingerprint = readCaller(arguments[2]), arguments[4], arguments[5]
  step.actor = caller.actor
  authenticate(caller)
  local earlier = repeatKey and redis.call('GET', step.keys.repeats .. repeatKey)
  if earlier then
    local earlierFingerprint, reply, refused = cmsgpack.unpack(earlier)
    if earlierFingerprint ~= fingerprint then
      step.refuse('invalid', '`Idempotency-Key` was already used with another request')
    end
    return refused and { reply } or reply
  end

  local outcome = verb(cmsgpack.unpack(arguments[3]))
  store.commit()
  lanes.commit()
  holds.commit()
  queues.commit()
  journal.commit()

  local refused = type(outcome) == 'table' and outcome.refused
  local reply = type(outcome) == 'string' and outcome or cmsgpack.pack(outcome)
  if repeatKey then
    redis.call('SET', step.keys.repeats .. repeatKey, cmsgpack.pack(fingerprint, reply, refused), 'EX', REPEAT_SECONDS)
  end
  return refused and { reply } or reply
end

return function(verb, prefix, arguments)
  step.begin(prefix, arguments[1])
  store.begin()
  lanes.begin()
  holds.begin()
  queues.begin()
  workers.begin()
  journal.begin()
  local reply, refusal = step.attempt(perform, verb, arguments)
  return reply or { cmsgpack.pack(refusal) }
end
