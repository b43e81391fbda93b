// Preassigning and unassigning across a queue or batch. The server has no operation for these,
// so they go one segment at a time, for as long as the page stays open.

import { path } from "../../shared/api.js";
import { api, each, find } from "../session.js";
import { familiesOf } from "./families.js";

const PAGE = 100;

/** False if the segment has moved on, or this worker may not have it. */
const tried = (request) => request.then(() => true, (problem) => (problem.status === 409 ? false : Promise.reject(problem)));

/** Yields once for each waiting segment reserved, up to `atMost`. */
export async function* preassignAll({ queue, batchId, workerId, atMost }, signal) {
  const worker = await api.get(path`/workers/${workerId}`, { signal });
  let left = worker.active ? atMost : 0;
  for (const status of ["in_progress", "queued"]) {
    for await (const { taskId } of each("/tasks", { queue, batchId, status, limit: PAGE }, signal)) {
      const task = await find(path`/tasks/${taskId}`, signal);
      for (const members of task ? familiesOf(task) : []) {
        if (left === 0) return;
        const waiting = members.find((member) => member.status === "queued");
        if (waiting && (await tried(api.post(path`/segments/${waiting.segmentId}/preassign`, { workerId }, { signal })))) yield left--;
      }
    }
  }
}

async function workOf(worker, signal) {
  const reserved = [];
  if (worker.preassignedCount > 0) {
    for await (const item of each(path`/workers/${worker.workerId}/worklist`, { limit: PAGE }, signal)) {
      if (!item.preassigned) break;
      reserved.push(item);
    }
  }
  return [...worker.assignments, ...reserved];
}

/** Yields once for each segment put back. It walks the workers, who are far fewer than the tasks. */
export async function* unassignAll({ queue, batchId }, signal) {
  for await (const worker of each("/workers", { limit: PAGE }, signal)) {
    for (const item of await workOf(worker, signal)) {
      if (queue && item.queue !== queue) continue;
      if (batchId && (await find(path`/tasks/${item.taskId}`, signal))?.batchId !== batchId) continue;
      if (await tried(api.post(path`/segments/${item.segmentId}/unassign`, { workerId: worker.workerId }, { signal }))) yield;
    }
  }
}
