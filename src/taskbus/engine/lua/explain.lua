-- Why a worker may not take a segment: no reasons means that they may.
-- Request: workerId, segmentId, scheme. Refusals: not_found.
-- Flags: no-writes
local checks = require('lib.checks')
local eligibility = require('lib.eligibility')
local workers = require('lib.workers')

return function(request)
  local worker = workers.get(request.workerId)
  return eligibility.reasons(worker, checks.meantBy(worker, request.segmentId), request.scheme) or {}
end
