-- Joins values that are MessagePack already, so that a record is packed once per step.
local packed = {}

function packed.array(items)
  local count = #items
  if count < 16 then return string.char(144 + count) .. table.concat(items) end
  return struct.pack('>BI4', 221, count) .. table.concat(items)
end

return packed
