-- Creates or replaces a known-answer check. Workers who have seen its id do not get it again.
-- Request: check, payloads. Refusals: invalid.
local checkPool = require('lib.check_pool')
local limits = require('shared.limits')
local queues = require('lib.queues')
local step = require('lib.step')

return function(request)
  local check = request.check
  local earlier, queue = checkPool.find(check.id), queues.accepting(check.queue)
  if not (earlier and earlier.queue == queue.key) and redis.call('SCARD', step.keys.pool .. queue.key) >= limits.QUEUE_CHECKS then
    step.refuse('invalid', '`queue`: a queue may have at most ' .. limits.QUEUE_CHECKS .. ' checks')
  end
  queues.enter(check, queue)
  if earlier then checkPool.remove(earlier) end
  checkPool.add(check, request.payloads)
  return { check, request.payloads }
end
