-- Applies what Core said about a worker and ends the turn to ask. Answers as check_profile does.
-- Request: workerId, terms, turn, heard, defaults. Events: segment.unassigned.
-- Flags: allow-oom
local profileChecks = require('lib.profile_checks')
local saveWorker = require('save_worker')
local step = require('lib.step')
local workers = require('lib.workers')

local DEACTIVATION = { set = { active = false }, clear = {} }

local function apply(workerId, change, defaults)
  if not workers.find(workerId) then
    if not change then return end
    saveWorker({ workerId = workerId, change = defaults, create = true })
  end
  saveWorker({ workerId = workerId, change = change or DEACTIVATION })
end

return function(request)
  local check, heard = profileChecks.read(request.workerId), request.heard
  -- After a turn has lapsed, someone else may have brought a newer answer.
  if check.turn ~= request.turn then return profileChecks.WAIT end
  if heard.fault then
    check = { heardAt = check.heardAt, change = check.change, fault = heard.fault, retryAt = step.now + heard.retryMillis }
  else
    check = { heardAt = step.now, change = heard.change }
    apply(request.workerId, heard.change, request.defaults)
  end
  profileChecks.save(request.workerId, check, request.terms)
  return profileChecks.standing(check, request.terms)
end
