import { path } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { t } from "../../shared/i18n.js";
import { summaryText } from "../../shared/package-view.js";
import { button, notice } from "../../shared/widgets.js";
import { ask, finished, onClick, reasonText } from "../parts/actions.js";
import { ago, amount, card, chips, facts, heading, padded, statusBadge, taskLink, tile } from "../parts/layout.js";
import { table } from "../parts/tables.js";
import { askToDelete, smallAction, unassign } from "../parts/task-actions.js";
import { editWorker, issueLinks } from "../parts/worker-actions.js";
import { api } from "../session.js";
import { accuracyText } from "./workers.js";

function workTable(worker) {
  const columns = [
    [t("task"), (item) => [taskLink(item.taskId, item.segmentId), h("span", { class: "hint clipped" }, summaryText(item.summary))]],
    [t("field.status"), (item) => statusBadge(item.assignedAt ? "assigned" : "preassigned")],
    [t("field.queue"), (item) => item.queue, "wide-only"],
    [t("worker.since"), (item) => ago(item.assignedAt), "wide-only"],
    [t("actions"), (item) => smallAction("unassign", () => unassign(item.segmentId, worker.workerId)), "numeric"],
  ];
  const items = [...worker.assignments, ...worker.preassigned];
  return items.length > 0 && table(t("workers.holding"), columns, items);
}

function prospects({ eligible, reasons, available }) {
  if (eligible) return notice(t("worker.available", { count: available }), "good");
  return notice(`${t("worker.getsNothing")} ${reasons.map(reasonText).join(". ")}.`, reasons.includes("at_capacity") ? "info" : "warn");
}

export async function workerPage({ id, signal }) {
  const route = path`/workers/${id}`;
  const [worker, explanation] = await Promise.all([api.get(route, { signal }), api.get(`${route}/explain`, { signal })]);
  const name = worker.name ?? id;
  const setActive = (active) => api.patch(route, { active });
  const confirmed = (key, act) => () => ask({ title: t(key), text: t(`${key}.text`, { name }), isDestructive: true, act });
  const actions = [
    worker.active && button(t("links.one"), () => issueLinks(worker), "primary"),
    button(t("edit"), () => editWorker(worker)),
    worker.active
      ? button(t("worker.deactivate"), confirmed("worker.deactivate", () => setActive(false)))
      : button(t("worker.activate"), onClick(() => setActive(true).then(() => finished()))),
    button(t("delete"), () => askToDelete("workers", id, { title: t("worker.delete"), text: t("worker.delete.text", { name }) }), "quiet"),
  ];
  const profile = facts([
    [t("field.workerId"), id],
    [t("field.roles"), chips(worker.roles) || t("none")],
    [t("field.taskIdentifiers"), chips(worker.taskIdentifiers)],
    [t("field.branches"), chips(worker.branches)],
  ]);
  const reset = worker.sampleSize > 0 && button(t("worker.reset"), confirmed("worker.reset", () => api.post(`${route}/reset-accuracy`)), "small");
  return [
    heading(name, { back: "workers", badges: !worker.active && statusBadge("inactive"), actions }),
    h(
      "div",
      { class: "tiles" },
      tile(t("workers.accuracy"), accuracyText(worker) || amount(null), t("worker.graded", { count: worker.sampleSize ?? 0 })),
      tile(t("field.score"), amount(worker.score)),
      tile(t("overview.inHand"), `${worker.assignments.length} / ${worker.capacity}`),
      tile(t("status.preassigned"), amount(worker.preassignedCount)),
    ),
    card(t("worker.profile"), padded(profile), { actions: reset }),
    card(t("task.work"), [padded(prospects(explanation)), workTable(worker)]),
  ];
}
