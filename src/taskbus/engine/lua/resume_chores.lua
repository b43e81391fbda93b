-- One slice of any unfinished chore, in case its process has died. Answers whether there was one.
-- Flags: allow-oom
local chores = require('lib.chores')
local step = require('lib.step')

return function()
  local chore = redis.call('SRANDMEMBER', step.keys.chores)
  if chore then chores.continue(chore) end
  return chore ~= false
end
