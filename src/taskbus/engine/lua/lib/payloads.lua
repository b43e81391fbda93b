-- User JSON, kept as opaque text. A family's lies in its original's TaskHash, except what the task's
-- segments inherit, which is stored once. A result lies in the TaskHash of its own segment.
local journal = require('lib.journal')
local lists = require('lib.lists')
local step = require('lib.step')

local payloads = {}

function payloads.get(family, field)
  local key = lists.position(family.inherits, field) and step.keys.inherited .. family.task.id
    or step.keys.taskHash .. family.id
  return redis.call('HGET', key, field) or nil
end

local function write(key, field, text)
  if text then redis.call('HSET', key, field, text) else redis.call('HDEL', key, field) end
end

function payloads.set(family, field, text)
  family.inherits = family.inherits and lists.without(family.inherits, { [field] = true })
  write(step.keys.taskHash .. family.id, field, text)
  journal.payload(family.task, family, field, text)
end

function payloads.bequeath(task, field, text)
  write(step.keys.inherited .. task.id, field, text)
  journal.payload(task, nil, field, text)
end

function payloads.inherit(family, field)
  if not lists.position(family.inherits, field) then
    payloads.set(family, field, nil)
    family.inherits = lists.append(family.inherits, field)
  end
end

function payloads.result(member)
  return redis.call('HGET', step.keys.taskHash .. member.id, 'result') or nil
end

function payloads.setResult(member, text)
  redis.call('HSET', step.keys.taskHash .. member.id, 'result', text)
end

local function borrowsPackage(member)
  return member.id ~= member.family.id or lists.position(member.family.inherits, 'workPackage')
end

-- While a segment is held, its public TaskHash shows the worker and the package, wherever that is kept.
function payloads.publish(member, workPackage)
  local key = step.keys.taskHash .. member.id
  if borrowsPackage(member) then
    redis.call('HSET', key, 'workerId', member.workerId, 'workPackage', workPackage)
  else
    redis.call('HSET', key, 'workerId', member.workerId)
  end
end

function payloads.withdraw(member)
  local key = step.keys.taskHash .. member.id
  if borrowsPackage(member) then redis.call('HDEL', key, 'workerId', 'workPackage') else redis.call('HDEL', key, 'workerId') end
end

function payloads.remove(task, families)
  if task.listed then redis.call('DEL', step.keys.inherited .. task.id) end
  for _, family in ipairs(families) do
    for _, member in ipairs(family.members) do redis.call('DEL', step.keys.taskHash .. member.id) end
  end
end

return payloads
