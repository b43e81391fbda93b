-- Creates or changes a queue. It keeps the spelling that it was created with.
-- Request: key, name, change, create. Refusals: not_found, invalid, wrong_status.
-- Flags: allow-oom
local lanes = require('lib.lanes')
local limits = require('shared.limits')
local queues = require('lib.queues')
local step = require('lib.step')

return function(request)
  local before = (request.create and queues.find or queues.get)(request.key)
  if before and before.closing then step.refuse('wrong_status', "Queue '" .. before.name .. "' is being deleted") end
  if not before and redis.call('HLEN', step.keys.queues) >= limits.QUEUES then
    step.refuse('invalid', '`queue`: a workspace may have at most ' .. limits.QUEUES .. ' queues')
  end
  local queue = step.apply(queues.copy(request.key) or { key = request.key, name = request.name }, request.change)
  queues.save(queue)
  if before and before.priority ~= queue.priority then lanes.rerank(queue) end
  return queues.view(queue)
end
