-- Reserves a segment for one worker, taking it from whoever has it.
-- Request: segmentId, workerId, preempt, fallbackSeconds. Refusals: not_found, forbidden, wrong_status, not_eligible.
-- Events: segment.unassigned, segment.preassigned.
-- Flags: allow-oom
local eligibility = require('lib.eligibility')
local holds = require('lib.holds')
local reach = require('lib.reach')
local step = require('lib.step')
local store = require('lib.store')
local transition = require('lib.transition')
local views = require('lib.views')
local workers = require('lib.workers')

local RESERVABLE = { queued = true, preassigned = true, assigned = true }

return function(request)
  local member, worker = store.getSegment(request.segmentId), workers.get(request.workerId)
  store.requireReal(member.family.task)
  if not RESERVABLE[member.status] then
    step.refuse('wrong_status', "Segment '" .. member.id .. "' is " .. member.status .. ', so it cannot be preassigned')
  end
  if member.workerId == worker.workerId then return views.segment(member) end
  local reasons = eligibility.personal(worker, member)
  if reasons then step.refuse('not_eligible', eligibility.describe(worker.workerId, member.id, reasons), reasons) end
  local preempted = request.preempt and holds.isFull(worker) and holds.newest(worker.workerId)
  if preempted and not reach.hasFamily(preempted.family) then reach.forbid('preempt', 'the work that the worker holds') end

  if member.workerId then transition.enqueue(member, 'segment.unassigned', { reason = 'preassigned' }) end
  if preempted then transition.enqueue(preempted, 'segment.unassigned', { reason = 'preempted' }) end
  transition.reserve(member, worker.workerId, request.fallbackSeconds)
  return views.segment(member)
end
