-- Slips known-answer checks into pushes. Each is a one-off task for one worker, who is shown other ids.
local checkPool = require('lib.check_pool')
local creation = require('lib.creation')
local eligibility = require('lib.eligibility')
local holds = require('lib.holds')
local lanes = require('lib.lanes')
local queues = require('lib.queues')
local reach = require('lib.reach')
local step = require('lib.step')
local store = require('lib.store')

local checks = {}

-- No chosen id has a tilde, and generated ones go on with a digit or `c`.
local function copyId(hold)
  return 'check~_' .. hold
end

local function standIn(check, segmentId)
  local member = { id = segmentId, status = 'completed', roleKey = check.roleKey }
  member.family = { members = { member }, branchKey = check.branchKey, task = check }
  return member
end

local function unseen(worker, queue)
  local ids = redis.call('SDIFF', step.keys.pool .. queue.key, step.keys.seenChecks .. worker.workerId)
  for turn = 1, #ids do
    -- Starting anywhere keeps colleagues from meeting the checks in one order.
    local check = checkPool.find(ids[(turn + step.micros) % #ids + 1])
    local lane = lanes.parse(lanes.nameOf(standIn(check)))
    if reach.hasCheck(check.queue, check.branchKey) and not eligibility.routing(worker, lane, 'push') then return check end
  end
end

local function copy(check, real)
  local realTask = real.family.task
  local suffix = string.sub(real.id, 1, #realTask.id + 1) == realTask.id .. '~' and string.sub(real.id, #realTask.id + 1) or ''
  local task = {
    id = copyId(step.hold()), digest = '', priority = realTask.priority,
    check = { taskId = check.id, segmentId = check.id .. suffix, uid = realTask.uid },
  }
  local family = {
    id = task.id, task = task, members = {}, branchKey = check.branchKey, branch = check.branch, hasExpected = true,
    payloads = checkPool.payloads(check),
  }
  family.payloads.summary, task.families = check.summary, { family }
  queues.enter(task, queues.find(check.queue))
  local counters = creation.readCounters()
  creation.write(task, counters)
  creation.saveCounters(counters)
  return store.adopt(family, { roleKey = check.roleKey, roles = check.roles })
end

-- Counts a push that is about to give `real`. If it is the queue's Nth, returns a check to give first.
function checks.slip(worker, real)
  local queue = queues.find(real.family.task.queue)
  if not queue.checkEvery then return nil end
  local pushesKey = step.keys.pushes .. worker.workerId
  if redis.call('HINCRBY', pushesKey, queue.key, 1) < queue.checkEvery then return nil end
  redis.call('HDEL', pushesKey, queue.key)
  local check = not store.task(copyId(step.hold())) and unseen(worker, queue)
  if not check then return nil end
  redis.call('SADD', step.keys.seenChecks .. worker.workerId, check.id)
  return copy(check, real)
end

function checks.ofTicket(ticket)
  local member = store.segment(copyId(ticket.hold))
  local disguise = member and member.family.task.check
  return disguise and disguise.uid == ticket.uid and disguise.segmentId == ticket.segmentId and member or nil
end

-- A check that the worker has had, as a segment that is over. `not_found` would give it away afterwards.
local function bygone(worker, segmentId)
  local checkId = string.match(segmentId, '^[^~]*')
  local check = redis.call('SISMEMBER', step.keys.seenChecks .. worker.workerId, checkId) == 1 and checkPool.find(checkId)
  return check and reach.hasCheck(check.queue, check.branchKey) and standIn(check, segmentId)
end

-- The segment that a worker means by an id: a check that they hold under it, the real one, or a past check.
function checks.meantBy(worker, segmentId)
  for _, heldId in ipairs(holds.of(worker.workerId)) do
    local member = store.segment(heldId)
    local disguise = member.family.task.check
    if disguise and disguise.segmentId == segmentId and reach.hasFamily(member.family) then return member end
  end
  local real = store.segment(segmentId)
  return real and reach.hasFamily(real.family) and real or bygone(worker, segmentId) or store.getSegment(segmentId)
end

return checks
