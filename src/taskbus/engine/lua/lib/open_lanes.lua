-- Yields the lanes that a worker's profile opens, in the order of their heads.
--
-- Reading `heads` from the top is quick when many lanes are open to the worker; looking behind the
-- worker's own doors is quick when few are. The two take turns on a growing budget, so the cost
-- follows whichever is cheaper, and never the number of tasks.
local eligibility = require('lib.eligibility')
local lanes = require('lib.lanes')
local lists = require('lib.lists')
local step = require('lib.step')

local FIRST_BUDGET = 2
local GROWTH = 4
-- Asking whether a door exists costs far less than judging a lane.
local DOORS_PER_LANE = 8
-- Past this, spelling the doors out costs more than reading every head.
local MOST_DOORS = 8192
local REMEMBERED_DOORS = 512

local function doorsOf(worker, allowance)
  if worker.doors then return worker.doors end
  if (#worker.roleKeys + #worker.identifierKeys + 1) * (#worker.branchKeys + 1) > allowance then return nil end
  local doors = {}
  for role in pairs(worker.hasRole) do
    for branch in pairs(worker.hasBranch) do doors[#doors + 1] = lanes.door(role, branch) end
  end
  if #doors <= REMEMBERED_DOORS then worker.doors = doors end
  return doors
end

-- The lanes behind the worker's doors as name, rank, name, rank..., or nil if they pass the allowance.
local function behindDoors(worker, allowance)
  local doors = doorsOf(worker, math.min(allowance * DOORS_PER_LANE, MOST_DOORS))
  if not doors then return nil end
  local names, highest = {}, worker.score and string.format('(%.17g', worker.score) or '-inf'
  for position, exists in ipairs(lists.ask('SMISMEMBER', step.keys.doors, doors)) do
    if exists == 1 then
      local room = allowance - #names
      local found = redis.call('ZRANGEBYSCORE', step.keys.door .. doors[position], '-inf', highest, 'LIMIT', '0', room + 1)
      if #found > room then return nil end
      for _, name in ipairs(found) do names[#names + 1] = name end
    end
  end
  local rankOf, ordered = {}, {}
  for position, rank in ipairs(lists.ask('ZMSCORE', step.keys.heads, names)) do rankOf[names[position]] = tonumber(rank) end
  table.sort(names, function(left, right) return rankOf[left] < rankOf[right] end)
  for position, name in ipairs(names) do ordered[2 * position - 1], ordered[2 * position] = name, rankOf[name] end
  return ordered
end

return function(worker, scheme)
  local batch, slot, offset, budget, isLast, seen = lists.NONE, 1, 0, FIRST_BUDGET, false, {}

  local function refill()
    batch, slot = offset > 0 and behindDoors(worker, budget * GROWTH), 1
    if batch then
      isLast = true
    else
      batch = redis.call('ZRANGE', step.keys.heads, offset, offset + budget - 1, 'WITHSCORES')
      isLast, offset, budget = #batch < 2 * budget, offset + budget, budget * GROWTH
    end
  end

  return function()
    while batch[slot] or not isLast do
      if not batch[slot] then refill() end
      local name, rank = batch[slot], batch[slot + 1]
      slot = slot + 2
      if name and not seen[name] then
        seen[name] = true
        local lane = lanes.parse(name)
        if not eligibility.routing(worker, lane, scheme) then return lane, tonumber(rank) end
      end
    end
  end
end
