-- Changes one segment's roles or scoreAbove, or what its family shares.
-- Request: segmentId, edit. Refusals: not_found, forbidden, invalid, wrong_status.
-- Events: segment.updated, segment.unassigned.
local edits = require('lib.edits')
local reach = require('lib.reach')
local store = require('lib.store')
local views = require('lib.views')

return function(request)
  local member = store.getSegment(request.segmentId)
  edits.change({ member.family }, request.edit, member)
  reach.requireBranches({ member.family })
  edits.finish({ member.family }, request.edit, member)
  return views.segment(member)
end
