-- What a limited caller may see and touch. A reach has a set of `branches`, of `queues`, or both; the
-- branch '' stands for having none. Most callers have no reach, and pay one look-up for each check.
local step = require('lib.step')

local reach = {}

-- A hand-off happens in someone else's step, and it is the waiting request's reach that counts.
function reach.current()
  local proxy = step.proxy
  return (proxy and proxy.actor and proxy or step.caller).reach
end

local function admits(names, name)
  return not names or names[name] == true
end

function reach.covers(given, queueKey, branchKey)
  return not given or admits(given.queues, queueKey) and admits(given.branches, branchKey or '')
end

function reach.hasQueue(queueKey)
  local given = reach.current()
  return not given or admits(given.queues, queueKey)
end

-- A check with no branch is meant for everyone. Keeping it from limited tokens would end their grading.
function reach.hasCheck(queueKey, branchKey)
  return branchKey and reach.covers(reach.current(), queueKey, branchKey) or not branchKey and reach.hasQueue(queueKey)
end

function reach.hasFamily(family)
  local given = reach.current()
  if not given then return true end
  if family.task.check then return reach.hasCheck(family.task.queue, family.branchKey) end
  return reach.covers(given, family.task.queue, family.branchKey)
end

-- Whether some of a worker's branches are in reach, and whether all are.
function reach.hasWorker(worker)
  local given = reach.current()
  if not (given and given.branches) then return true, true end
  local hasSome, hasAll = false, true
  for _, branchKey in ipairs(worker.branchKeys[1] and worker.branchKeys or { '' }) do
    if given.branches[branchKey] then hasSome = true else hasAll = false end
  end
  return hasSome, hasAll
end

function reach.forbid(field, subject)
  step.refuse('forbidden', '`' .. field .. '`: ' .. subject .. " is outside this key's limits")
end

function reach.requireBranches(families)
  for _, family in ipairs(families) do
    if not reach.hasFamily(family) then
      reach.forbid('branch', family.branchKey and "branch '" .. family.branchKey .. "'" or 'work with no branch')
    end
  end
end

-- A change to a worker reaches into each of their branches.
function reach.requireWholeWorker(worker)
  local _, hasAll = reach.hasWorker(worker)
  if not hasAll then reach.forbid('branches', "worker '" .. worker.workerId .. "', in whole or in part,") end
end

local function isWithin(names, others)
  if not (names and others) then return not others end
  for name in pairs(names) do
    if not others[name] then return false end
  end
  return true
end

function reach.isWithin(narrow, wide)
  return not wide or narrow ~= nil and isWithin(narrow.branches, wide.branches) and isWithin(narrow.queues, wide.queues)
end

return reach
