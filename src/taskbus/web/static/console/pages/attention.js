import { path } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { t } from "../../shared/i18n.js";
import { summaryText } from "../../shared/package-view.js";
import { button } from "../../shared/widgets.js";
import { address } from "../address.js";
import { onClick, reasonText } from "../parts/actions.js";
import { TROUBLES, countText, followAttention } from "../parts/attention-counts.js";
import { ago, amount, card, chips, emptyState, heading, linkButton, linkTabs, taskLink } from "../parts/layout.js";
import { paged, table } from "../parts/tables.js";
import { cancelTask, editRouting, editTask, preassign, retry, smallAction } from "../parts/task-actions.js";
import { api, pageOf, queueNames } from "../session.js";
import { askForBulkAction } from "./bulk.js";
import { taskColumns } from "./tasks.js";

const SECONDS = 10;
// Each failed task is read for its reason, so these pages are short.
const FAILED_PER_PAGE = 10;

const failedSegments = (task) => task.segments.filter((segment) => segment.status === "failed");
const actionColumn = (buttons) => [t("actions"), (item) => h("span", { class: "row actions" }, buttons(item)), "numeric"];

function columnsOf(kind) {
  const { task, status, reference, queue, batch, priority, created } = taskColumns();
  const needs = (item) => chips([...item.roles, item.branch, item.scoreAbove != null && `> ${amount(item.scoreAbove)}`].filter(Boolean));
  return {
    disputed: [task, reference, queue, batch, created, actionColumn(({ taskId }) => linkButton(t("action.settle"), address("disputes", taskId), "small"))],
    unassignable: [
      [t("task"), (item) => [taskLink(item.taskId, item.segmentId), h("span", { class: "hint clipped" }, summaryText(item.summary))]],
      [t("why"), (item) => reasonText(item.reason)],
      [t("attention.needs"), needs, "wide-only"],
      queue,
      actionColumn(({ segmentId }) => [smallAction("routing", () => editRouting(segmentId)), smallAction("preassign", () => preassign(segmentId))]),
    ],
    failed: [
      task,
      [t("why"), (item) => h("span", { class: "clipped" }, [...new Set(failedSegments(item).map((segment) => segment.reason))].join("; "))],
      queue,
      batch,
      actionColumn((item) => [smallAction("retry", () => retry(...failedSegments(item).map((segment) => segment.segmentId))), smallAction("cancelTask", () => cancelTask(item.taskId))]),
    ],
    overdue: [task, [...status.slice(0, 2), "wide-only"], [t("field.dueAt"), (item) => ago(item.dueAt)], queue, priority, actionColumn((item) => smallAction("editTask", () => editTask(item)))],
  }[kind];
}

async function failedPage(cursor, signal) {
  const page = await pageOf("/tasks", { status: "failed", limit: FAILED_PER_PAGE, cursor }, signal);
  return { ...page, items: await Promise.all(page.items.map(({ taskId }) => api.get(path`/tasks/${taskId}`, { signal }))) };
}

export async function attentionPage({ id, signal }) {
  const kinds = Object.keys(TROUBLES);
  const kind = kinds.includes(id) ? id : kinds[0];
  const list = await paged({
    ...TROUBLES[kind],
    ...(kind === "failed" ? { load: (cursor) => failedPage(cursor, signal) } : { seconds: SECONDS }),
    signal,
    draw: (items) => table(t(`trouble.${kind}`), columnsOf(kind), items, (item) => item.segmentId ?? item.taskId),
    empty: emptyState("done", t(`trouble.${kind}.none`)),
  });
  const counters = kinds.map(() => h("span", { class: "counter" }));
  followAttention((counts) => kinds.forEach((name, index) => (counters[index].textContent = countText(counts[name]))), signal);
  const tabs = linkTabs(t("nav.attention"), kinds.map((name, index) => [[t(`trouble.${name}`), counters[index]], address("attention", name), name === kind]));
  const actions = kind === "failed" && button(t("attention.retryAll"), onClick(async () => askForBulkAction(await queueNames(), { action: "retry" })));
  return [heading(t("nav.attention")), tabs, card(t(`trouble.${kind}`), list, { note: t(`trouble.${kind}.text`), actions })];
}
