// What a supervisor can do to one task or one segment.

import { path } from "../../shared/api.js";
import { t } from "../../shared/i18n.js";
import { button, toast } from "../../shared/widgets.js";
import { address, go } from "../address.js";
import { api, queueNames } from "../session.js";
import { ask, finished, onClick } from "./actions.js";
import { PRIORITY, inputs, optionsOf, withoutNulls } from "./inputs.js";

const SCORE = { kind: "number", step: "any" };

/** A field that suggests the first thousand workers, and takes any id. */
export async function workerChoice() {
  const { items } = await api.get("/workers", { query: { limit: 1000 } });
  return { required: true, label: t("worker"), hint: t("hint.pickWorker"), suggestions: items.filter((worker) => worker.active).map((worker) => [worker.workerId, worker.name]) };
}

export async function preassign(segmentId) {
  const fields = inputs({ workerId: await workerChoice(), fallbackSeconds: { kind: "minutes" }, preempt: { kind: "tick" } }, { fallbackSeconds: 86_400 }, "stack");
  ask({ title: t("action.preassign"), text: t("preassign.text"), body: fields.element, act: () => api.post(path`/segments/${segmentId}/preassign`, fields.read()) });
}

export function unassign(segmentId, workerId) {
  const fields = inputs({ reason: {}, ban: { kind: "tick" } }, {}, "stack");
  // Naming the worker keeps a stale page from taking the work from whoever has it now.
  const act = () => api.post(path`/segments/${segmentId}/unassign`, { ...fields.read(), workerId });
  ask({ title: t("action.unassign"), text: t("unassign.text", { workerId }), body: fields.element, isDestructive: true, act });
}

export async function retry(...segmentIds) {
  for (const segmentId of segmentIds) await api.post(path`/segments/${segmentId}/retry`);
  finished(t("retry.done"));
}

export async function editRouting(segmentId) {
  const route = path`/segments/${segmentId}`;
  const fields = inputs({ roles: { kind: "list", required: true, hint: t("hint.taskRoles") }, branch: {}, scoreAbove: SCORE, workerBanList: { kind: "list" } }, await api.get(route), "stack");
  ask({ title: t("action.routing"), confirm: t("save"), body: fields.element, act: () => api.patch(route, fields.changes()) });
}

export function addClones(segmentId) {
  const fields = inputs({ count: { kind: "number", min: 1, max: 50, required: true }, roles: { kind: "list", hint: t("hint.cloneRoles") }, scoreAbove: SCORE }, { count: 1 }, "stack");
  ask({ title: t("action.clone"), body: fields.element, act: () => api.post(path`/segments/${segmentId}/clones`, withoutNulls(fields.read())) });
}

export async function editTask(task) {
  const queue = { kind: "select", options: optionsOf([...new Set([task.queue, ...(await queueNames())])]) };
  const fields = inputs({ priority: PRIORITY, queue, batchId: { hint: null }, reference: {}, notBefore: { kind: "time" }, dueAt: { kind: "time" } }, task);
  ask({ title: t("action.editTask"), confirm: t("save"), body: fields.element, act: () => api.patch(path`/tasks/${task.taskId}`, fields.changes()) });
}

export const cancelTask = (taskId) =>
  ask({ title: t("action.cancelTask"), text: t("cancelTask.text", { taskId }), isDestructive: true, act: () => api.post(path`/tasks/${taskId}/cancel`) });

/** Deletes something and goes back to its list. */
export function askToDelete(section, id, { title, text, body, query }) {
  const after = () => {
    toast(t("deleted"));
    go(address(section));
  };
  ask({ title, text, body, isDestructive: true, act: () => api.delete(path`/${section}/${id}`, { query: query?.() }), after });
}

export const smallAction = (name, action) => button(t(`action.${name}`), onClick(action), "small");

export function segmentActions({ segmentId, status, workerId }) {
  return [
    ["queued", "preassigned", "assigned"].includes(status) && smallAction("preassign", () => preassign(segmentId)),
    ["preassigned", "assigned"].includes(status) && smallAction("unassign", () => unassign(segmentId, workerId)),
    status === "failed" && smallAction("retry", () => retry(segmentId)),
    !["completed", "cancelled"].includes(status) && smallAction("routing", () => editRouting(segmentId)),
  ];
}
