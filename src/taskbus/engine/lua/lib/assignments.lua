-- Giving work to a worker, and finding the segment that an assignment id names.
local checks = require('lib.checks')
local holds = require('lib.holds')
local lists = require('lib.lists')
local payloads = require('lib.payloads')
local search = require('lib.search')
local step = require('lib.step')
local store = require('lib.store')
local transition = require('lib.transition')
local views = require('lib.views')

local assignments = {}

function assignments.give(member, worker, scheme)
  local workPackage, summary = payloads.packageAndSummary(member.family)
  transition.assign(member, worker.workerId, scheme, workPackage)
  return views.hold(member, false, workPackage, summary)
end

function assignments.show(member, resumed)
  return views.hold(member, resumed, payloads.packageAndSummary(member.family))
end

function assignments.resume(member)
  transition.renew(member)
  return assignments.show(member, true)
end

function assignments.oldestReserved(workerId)
  local segmentId = redis.call('ZRANGE', step.keys.reserved .. workerId, '0', '0')[1]
  return segmentId and store.segment(segmentId)
end

function assignments.push(worker)
  if not (worker and worker.active) then return nil end
  if holds.isFull(worker) then return assignments.resume(holds.newest(worker.workerId)) end
  local member = assignments.oldestReserved(worker.workerId)
  if not member then
    member = search.walk(worker, 'push', lists.NONE)()
    member = member and (checks.slip(worker, member) or member)
  end
  return member and assignments.give(member, worker, 'push')
end

-- The segment that a ticket was issued for, unless its task was deleted since, and whether the hold lasts.
function assignments.find(ticket)
  local member = store.segment(ticket.segmentId)
  if member and member.family.task.uid ~= ticket.uid then member = nil end
  if not (member and member.hold == ticket.hold) then member = checks.ofTicket(ticket) or member end
  return member, member and member.status == 'assigned' and member.hold == ticket.hold
end

function assignments.describeEnd(ticket, member)
  return "The assignment of segment '" .. ticket.segmentId .. "' has ended" .. (member and '' or ', and its task was deleted')
end

function assignments.getHeld(ticket)
  local member, isHeld = assignments.find(ticket)
  return isHeld and member or step.refuse('assignment_ended', assignments.describeEnd(ticket, member))
end

return assignments
