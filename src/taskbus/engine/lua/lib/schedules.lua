-- Holds a task's waiting segments back until its `notBefore`, and lets them go then.
local eligibility = require('lib.eligibility')
local limits = require('shared.limits')
local store = require('lib.store')
local transition = require('lib.transition')
local workers = require('lib.workers')

local schedules = {}

-- Starts a new or scheduled segment. The worker it was meant for may have left or been banned meanwhile.
function schedules.start(member)
  local worker = member.preassignTo and not transition.isEarly(member.family.task) and workers.find(member.preassignTo)
  if worker and not eligibility.personal(worker, member) then
    transition.reserve(member, worker.workerId, limits.FALLBACK_SECONDS)
  else
    transition.enqueue(member)
  end
end

function schedules.apply(task)
  local misplaced = transition.isEarly(task) and 'queued' or 'scheduled'
  for _, family in ipairs(store.familiesOf(task)) do
    for _, member in ipairs(family.members) do
      if member.status == misplaced then schedules.start(member) end
    end
  end
end

return schedules
