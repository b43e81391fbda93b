-- Checked in the verb's own step, so that a revocation holds at once in every process.
local step = require('lib.step')
local workers = require('lib.workers')

local callers = {}

-- Why a credential no longer works, or nil.
function callers.fault(caller)
  if caller.keyDigest and redis.call('HEXISTS', step.keys.accessKeys, caller.keyDigest) == 0 then
    return 'The key has been revoked'
  end
  if caller.tokenEpoch then
    local worker = workers.find(caller.workerId)
    if not worker or worker.tokenEpoch ~= caller.tokenEpoch then return "The token's worker was deactivated or deleted" end
  end
end

return callers
