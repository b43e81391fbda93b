-- Adds clones to a segment's family, also after it was completed.
-- Request: segmentId, count, roles, score, contents. Refusals: not_found, invalid, wrong_status. Events: segment.cloned.
local admission = require('lib.admission')
local limits = require('shared.limits')
local payloads = require('lib.payloads')
local queues = require('lib.queues')
local step = require('lib.step')
local store = require('lib.store')
local transition = require('lib.transition')
local views = require('lib.views')

local function check(family, count)
  local task = family.task
  if task.status == 'cancelled' then step.refuse('wrong_status', "Task '" .. task.id .. "' is cancelled") end
  queues.accepting(task.queue)
  if #family.members - 1 + count > limits.FAMILY_CLONES then
    step.refuse('invalid', '`count`: a family may have at most ' .. limits.FAMILY_CLONES .. ' clones')
  end
  if task.segments + count > limits.TASK_SEGMENTS then
    step.refuse('invalid', '`count`: a task may have at most ' .. limits.TASK_SEGMENTS .. ' segments, clones counted')
  end
end

return function(request)
  local family = store.getSegment(request.segmentId).family
  local original, clones = family.members[1], {}
  check(family, request.count)
  store.touch(family)
  for number = 1, request.count do
    local clone = { roleKey = original.roleKey, roles = original.roles, scoreAbove = original.scoreAbove, addedAt = step.now }
    if request.roles then step.apply(clone, request.roles) end
    if request.score then step.apply(clone, request.score) end
    clones[number] = store.adopt(family, clone)
  end
  admission.check({ family }, true)

  if clones[1] and payloads.isShed(family) then payloads.restore(family, request.contents) end
  for _, clone in ipairs(clones) do transition.enqueue(clone, 'segment.cloned', { cloneOf = family.id }) end
  return views.task(family.task)
end
