import { path } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { formatDateTime, hasString, t } from "../../shared/i18n.js";
import { packageView, summaryText } from "../../shared/package-view.js";
import { badge, button, notice } from "../../shared/widgets.js";
import { address } from "../address.js";
import { onClick } from "../parts/actions.js";
import { editCheck } from "../parts/checks.js";
import { familiesOf, withPayloads } from "../parts/families.js";
import { amount, batchLink, card, chips, facts, heading, linkButton, moment, padded, queueLink, statusBadge, workerLink } from "../parts/layout.js";
import { paged, slices } from "../parts/tables.js";
import { addClones, askToDelete, cancelTask, editTask, segmentActions, smallAction } from "../parts/task-actions.js";
import { api, find } from "../session.js";
import { isOverdue } from "./tasks.js";

const FAMILIES_PER_PAGE = 5;

const titled = (title, value) => value != null && h("div", { class: "field" }, h("h3", null, title), packageView(value));

function member(segment) {
  const { segmentId, status, workerId, correct } = segment;
  const grade = correct != null && badge(t(correct ? "task.correct" : "task.incorrect"), correct ? "good" : "bad");
  return h(
    "div",
    { class: "member stack", role: "group", "aria-label": segmentId },
    h("div", { class: "row" }, h("h3", null, segmentId), statusBadge(status), grade, h("span", { class: "grow" }), segmentActions(segment)),
    segment.reason && notice(segment.reason, "bad"),
    facts([
      [t("worker"), workerLink(workerId)],
      [t("field.roles"), chips(segment.roles)],
      [t("field.branch"), segment.branch],
      [t("field.scoreAbove"), segment.scoreAbove != null && amount(segment.scoreAbove)],
      [t("field.workerBanList"), chips(segment.workerBanList)],
      [t("task.attempts"), segment.attempts || null],
      [t("task.expires"), moment(segment.expiresAt)],
      [t("completedAt"), moment(segment.completedAt)],
    ]),
    segment.result != null && h("div", { class: "answer" }, packageView(segment.result)),
  );
}

function family(task, members) {
  const [original] = members;
  const { segmentId, summary, workPackage, finalResult, decision } = original;
  const useAsCheck = async () => editCheck(await api.get(path`/queues/${task.queue}`), { ...original, expected: finalResult });
  const actions = [
    members.length > 1 && decision && statusBadge(decision),
    task.status !== "cancelled" && smallAction("clone", () => addClones(segmentId)),
    finalResult != null && smallAction("useAsCheck", useAsCheck),
  ];
  const payloads = [members.length > 1 && titled(t("task.final"), finalResult), titled(t("task.expected"), original.expected), titled(t("task.package"), workPackage)];
  return card(summaryText(summary) || t("task.work"), [members.map(member), payloads.some(Boolean) && h("div", { class: "member stack" }, payloads)], { actions });
}

function timelineEntry({ type, at, taskId, segmentId, workerId, actor, data }) {
  const name = hasString(`event.${type}`) ? t(`event.${type}`) : type;
  const notes = [formatDateTime(at, { dateStyle: "short", timeStyle: "medium" }), segmentId !== taskId && segmentId];
  return h(
    "li",
    { class: `event-${type.split(".")[1]}` },
    h("p", null, h("b", null, name), workerId && [" · ", workerLink(workerId)]),
    h("details", null, h("summary", null, notes.filter(Boolean).join(" · ")), packageView({ actor, ...data })),
  );
}

async function timeline(taskId, signal) {
  const draw = (events) => h("ol", { class: "timeline" }, events.map(timelineEntry));
  // The task itself can be managed while the ledger, which has its history, is down.
  const list = await paged({ route: path`/tasks/${taskId}/history`, draw, signal }).catch((problem) => padded(notice(problem.message, "warn")));
  return card(t("task.timeline"), list);
}

export async function taskPage({ id, signal }) {
  const [task, history] = await Promise.all([find(path`/tasks/${id}`, signal), timeline(id, signal)]);
  if (!task) return [heading(id, { back: "tasks" }), notice(t("task.gone"), "warn"), history];
  const slice = slices(familiesOf(task), FAMILIES_PER_PAGE);
  const load = async (cursor) => ({ ...slice(cursor), items: await Promise.all(slice(cursor).items.map((members) => withPayloads(task, members, signal))) });
  const families = await paged({ load, draw: (page) => h("div", { class: "stack" }, page.map((members) => family(task, members))) });
  const actions = [
    task.segments.some((segment) => segment.decision === "disputed") && linkButton(t("action.settle"), address("disputes", id), "primary"),
    button(t("action.editTask"), onClick(() => editTask(task))),
    !["completed", "cancelled"].includes(task.status) && button(t("action.cancelTask"), () => cancelTask(id)),
    button(t("delete"), () => askToDelete("tasks", id, { title: t("action.deleteTask"), text: t("deleteTask.text", { taskId: id }) }), "quiet"),
  ];
  const about = facts([
    [t("field.queue"), queueLink(task.queue)],
    [t("field.priority"), task.priority],
    [t("field.batchId"), batchLink(task.batchId)],
    [t("field.reference"), task.reference],
    [t("created"), moment(task.createdAt)],
    [t("field.notBefore"), moment(task.notBefore)],
    [t("field.dueAt"), moment(task.dueAt)],
    [t("completedAt"), moment(task.completedAt)],
  ]);
  return [
    heading(id, { back: "tasks", badges: [statusBadge(task.status), isOverdue(task) && statusBadge("overdue")], actions }),
    card(null, padded(about)),
    h("div", { class: "columns" }, families, history),
  ];
}
