-- Creates or changes a worker. Deactivating one ends their tokens and puts back their work.
-- Request: workerId, change, create. Refusals: not_found. Events: segment.unassigned.
-- Flags: allow-oom
local chores = require('lib.chores')
local step = require('lib.step')
local views = require('lib.views')
local workers = require('lib.workers')

return function(request)
  local before = (request.create and workers.find or workers.get)(request.workerId)
  local record = step.apply(before and cmsgpack.unpack(before.packed) or { workerId = request.workerId }, request.change)
  if not (before and record.active) then record.tokenEpoch = step.nonce end
  local worker = workers.save(record)
  local chore = not worker.active and chores.start('vacate', worker.workerId) or nil
  return '\146' .. views.worker(worker) .. cmsgpack.pack(chore)
end
