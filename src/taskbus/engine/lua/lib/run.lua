-- What surrounds every verb: the caller's credential, Idempotency-Key, saving what changed, and
-- handing any new work to those who wait.
--
-- A verb gets its request and returns a table, MessagePack it has already joined, or nil. To refuse yet
-- keep its writes, it returns a refusal instead of raising one. A refusal travels inside an array.
local callers = require('lib.callers')
local handOff = require('lib.hand_off')
local holds = require('lib.holds')
local journal = require('lib.journal')
local lanes = require('lib.lanes')
local memo = require('lib.memo')
local queues = require('lib.queues')
local repeats = require('lib.repeats')
local step = require('lib.step')
local store = require('lib.store')
local workers = require('lib.workers')

local readCaller = memo(5000, cmsgpack.unpack)

local function perform(verb, arguments)
  step.caller = readCaller(arguments[2])
  step.claim = arguments[4] and { key = arguments[4], fingerprint = arguments[5] }
  local fault = callers.fault(step.caller)
  if fault then step.refuse('unauthenticated', fault) end
  if step.claim then
    local reply, refused = repeats.find(step.claim)
    if reply then return refused and { reply } or reply end
  end

  local outcome = verb(cmsgpack.unpack(arguments[3]))
  store.commit()
  lanes.commit()
  handOff.commit()
  holds.commit()
  queues.commit()
  journal.commit()

  local refused = type(outcome) == 'table' and outcome.refused
  local reply = type(outcome) == 'string' and outcome or cmsgpack.pack(outcome)
  if step.claim then repeats.record(step.claim, reply, refused) end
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
