import { path } from "../../shared/api.js";
import { api } from "../session.js";

/** Each family as a list of its members, the original first. */
export const familiesOf = (task) =>
  [...Map.groupBy(task.segments, (segment) => segment.cloneOf ?? segment.segmentId).values()].map((members) =>
    members.toSorted((a, b) => Boolean(a.cloneOf) - Boolean(b.cloneOf)),
  );

/** A large task comes without packages and results, which are then read one segment at a time. */
export const withPayloads = (task, members, signal) =>
  task.payloadsOmitted ? Promise.all(members.map(({ segmentId }) => api.get(path`/segments/${segmentId}`, { signal }))) : members;
