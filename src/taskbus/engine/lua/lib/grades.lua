-- Marks answers right or wrong, and keeps each worker's accuracy.
local limits = require('shared.limits')
local roster = require('lib.roster')
local workers = require('lib.workers')

local grades = {}

local function point(isTrue) return isTrue and 1 or 0 end

function grades.measure(record, graded, right)
  record.graded = math.max(graded, 0)
  record.right = math.max(math.min(right, graded), 0)
  local smoothed = (record.right + limits.PRIOR_ANSWERS / 2) / (record.graded + limits.PRIOR_ANSWERS)
  record.accuracy = record.graded > 0 and math.floor(smoothed * 1000 + 0.5) / 10 or nil
  return roster.save(record)
end

-- `marks` has true or false by segment id. An answer marked again, as after a new clone, still counts once.
-- One given before the worker's measurement began does not count. Returns the members whose mark changed.
function grades.apply(family, marks)
  local changed = {}
  for _, member in ipairs(family.members) do
    local mark = marks[member.id]
    if mark ~= nil and mark ~= member.correct then
      local worker = workers.find(member.workerId)
      if worker and member.completedAt >= (worker.measuredFrom or 0) then
        grades.measure(cmsgpack.unpack(worker.packed), (worker.graded or 0) + point(member.correct == nil),
          (worker.right or 0) + point(mark) - point(member.correct))
      end
      member.correct, changed[#changed + 1] = mark, member
    end
  end
  return changed
end

return grades
