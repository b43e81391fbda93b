-- Deletes a queue, cancelling its unfinished tasks if asked. Answers with the chore that is left, if any.
-- Request: key, cancelTasks. Refusals: not_found, queue_not_empty. Events: segment.cancelled, task.cancelled.
-- Flags: allow-oom
local chores = require('lib.chores')
local queues = require('lib.queues')
local step = require('lib.step')

return function(request)
  local name, unfinished = queues.get(request.key).name, redis.call('ZCARD', step.keys.unfinished .. request.key)
  if unfinished > 0 and not request.cancelTasks then
    step.refuse('queue_not_empty', "Queue '" .. name .. "' has " .. unfinished
      .. ' unfinished tasks; finish or move them, or pass `cancelTasks=true`')
  end
  local queue = queues.copy(request.key)
  queue.closing = true
  queues.save(queue)
  return cmsgpack.pack((chores.start('close', request.key)))
end
