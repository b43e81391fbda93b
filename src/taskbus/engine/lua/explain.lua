-- Why a worker may not take a segment: no reasons means that they may.
-- Request: workerId, segmentId, scheme. Refusals: not_found.
-- Flags: no-writes
local eligibility = require('lib.eligibility')
local store = require('lib.store')
local workers = require('lib.workers')

return function(request)
  return eligibility.reasons(workers.get(request.workerId), store.getSegment(request.segmentId), request.scheme) or {}
end
