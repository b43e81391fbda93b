-- Sets the workspace's settings. Answers with the chore that is left, if any.
-- Request: scoreSource.
-- Flags: allow-oom
local chores = require('lib.chores')
local step = require('lib.step')

return function(request)
  redis.call('HSET', step.keys.meta, 'scoreSource', request.scoreSource)
  redis.call('HDEL', step.keys.meta, 'rescoredThrough')
  return cmsgpack.pack((chores.start('rescore', '')))
end
