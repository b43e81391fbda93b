-- Stores a result and frees the worker; with `next`, pushes their next segment and answers with it.
-- Request: ticket, result, resultDigest, next. Refusals: assignment_ended.
-- Events: segment.completed, task.completed, segment.assigned, segment.result_refused.
-- Flags: allow-oom
local assignments = require('lib.assignments')
local eligibility = require('lib.eligibility')
local holds = require('lib.holds')
local index = require('lib.index')
local journal = require('lib.journal')
local lanes = require('lib.lanes')
local lists = require('lib.lists')
local step = require('lib.step')
local store = require('lib.store')
local transition = require('lib.transition')
local workers = require('lib.workers')

-- Whatever else disqualifies late work has already cleared `lapsedHolds`.
local function countsLate(member, ticket)
  local worker = lists.position(member.lapsedHolds, ticket.hold) and workers.find(ticket.workerId)
  return worker and not eligibility.personal(worker, member)
end

local function isRepeat(member, request)
  return member.status == 'completed' and member.workerId == request.ticket.workerId
    and member.hold == request.ticket.hold and member.resultDigest == request.resultDigest
end

local function firstGiven(member)
  for _, segmentId in ipairs(member.nextHold and holds.of(member.workerId) or lists.NONE) do
    local held = store.segment(segmentId)
    if held.hold == member.nextHold then return assignments.show(held, false) end
  end
end

local function refuseButKeep(member, request)
  local ticket = request.ticket
  journal.event('segment.result_refused', member and member.family.task or { uid = ticket.uid, id = ticket.taskId },
    member or { id = ticket.segmentId }, ticket.workerId, { result = request.result })
  return step.refusal('assignment_ended', assignments.describeEnd(ticket, member) .. "; the result is kept in the task's history")
end

return function(request)
  local ticket = request.ticket
  local member, isHeld = assignments.find(ticket)
  if member and isRepeat(member, request) then return firstGiven(member) end
  if not (isHeld or member and countsLate(member, ticket)) then return refuseButKeep(member, request) end

  transition.complete(member, ticket.workerId, ticket.hold, request.result, request.resultDigest)
  if not request.next then return nil end
  if not isHeld then
    -- Late work may have been back in its lane, where the push below must not find it.
    index.update(member.family)
    lanes.commit()
  end
  local given = assignments.push(workers.find(ticket.workerId))
  member.nextHold = given and given.hold
  return given
end
