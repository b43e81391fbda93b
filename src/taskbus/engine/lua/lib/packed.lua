-- Joins values that are MessagePack already, so that a record is packed once per step.
local packed = {}

function packed.array(items, piecesEach)
  local count = #items / (piecesEach or 1)
  if count < 16 then return string.char(144 + count) .. table.concat(items) end
  return struct.pack('>BI4', 221, count) .. table.concat(items)
end

return packed
