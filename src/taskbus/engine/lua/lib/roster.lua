-- What follows from a change of a worker's record.
local chores = require('lib.chores')
local handOff = require('lib.hand_off')
local staff = require('lib.staff')
local step = require('lib.step')
local waiters = require('lib.waiters')
local workers = require('lib.workers')

local roster = {}

-- Returns the saved worker, and the chore of putting back their work if that is unfinished.
function roster.save(record)
  local before = workers.find(record.workerId)
  if not (before and record.active) then record.tokenEpoch = step.nonce end
  local worker = workers.save(record)
  if before and before.packed == worker.packed then return worker end
  staff.update(before, worker)
  local waiter = waiters.find(worker.workerId)
  if waiter and not worker.active then
    handOff.dismiss(waiter)
  elseif waiter then
    waiters.refile(waiter)
    step.nudge(worker.workerId)
  end
  return worker, not worker.active and chores.start('vacate', worker.workerId) or nil
end

return roster
