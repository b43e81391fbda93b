import { path } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { t } from "../../shared/i18n.js";
import { button, openDialog } from "../../shared/widgets.js";
import { address, go, reload } from "../address.js";
import { ask, finished, onClick, problemText } from "../parts/actions.js";
import { preassignAll, unassignAll } from "../parts/bulk-holds.js";
import { PRIORITY, inputs, optionsOf, translated, withoutNulls } from "../parts/inputs.js";
import { ago, amount, card, emptyState, heading, progressBar, statusBadge } from "../parts/layout.js";
import { paged, table } from "../parts/tables.js";
import { workerChoice } from "../parts/task-actions.js";
import { api, queueNames } from "../session.js";

const SECONDS = 2;
const ACTIONS = ["reprioritize", "move", "retry", "preassign", "unassign", "cancel"];
const RUN_HERE = { preassign: preassignAll, unassign: unassignAll };

const scopeText = ({ queue, batchId }) => [queue && t("bulk.queue", { queue }), batchId && t("bulk.batch", { batchId })].filter(Boolean).join(", ");

async function runHere(request) {
  const stop = new AbortController();
  const [bar, status] = [h("progress", { "aria-label": t("progress") }), h("p", { role: "status" }, t("bulk.keepOpen"))];
  openDialog({ title: t(`bulk.${request.action}`), body: [bar, status] }).then(() => {
    stop.abort();
    reload();
  });
  let count = 0;
  try {
    for await (const _ of RUN_HERE[request.action](request, stop.signal)) status.textContent = `${t("bulk.soFar", { count: ++count })} ${t("bulk.keepOpen")}`;
    status.textContent = t("bulk.finished", { count });
    bar.value = 1;
  } catch (error) {
    status.textContent = `${t("bulk.soFar", { count })} ${problemText(error)}`;
    bar.remove();
  }
}

async function open(queues, start) {
  const fields = inputs(
    {
      action: { kind: "select", options: translated("bulk", ACTIONS) },
      queue: { kind: "select", options: optionsOf(queues, t("any")) },
      batchId: { hint: null },
      priority: { ...PRIORITY, label: t("field.newPriority"), required: true },
      toQueue: { kind: "select", options: optionsOf(queues) },
      workerId: await workerChoice(),
      atMost: { kind: "number", min: 1, required: true },
    },
    { atMost: 50, ...start },
    "stack",
  );
  function showFields() {
    const action = fields.controls.action.value;
    fields.show({ priority: action === "reprioritize", toQueue: action === "move", workerId: action === "preassign", atMost: action === "preassign" });
  }
  fields.controls.action.addEventListener("change", showFields);
  showFields();

  let request;
  async function act() {
    request = withoutNulls(fields.read());
    if (!request.queue && !request.batchId) throw new Error(t("bulk.needsScope"));
    const { action } = request;
    if (action === "cancel" || action === "unassign") {
      const body = h("p", null, t(`bulk.${action}.warning`, { scope: scopeText(request) }));
      if (!(await openDialog({ title: t("bulk.sure"), body, confirm: t(`bulk.${action}`), look: "danger" }))) return false;
    }
    return RUN_HERE[action] ? true : api.post("/operations", request);
  }
  const after = () => (RUN_HERE[request.action] ? runHere(request) : go(address("bulk")));
  ask({ title: t("bulk.start"), text: t("bulk.note"), confirm: t("bulk.run"), body: fields.element, act, after });
}

export const askForBulkAction = (queues, start) => onClick(() => open(queues, start))();

export async function bulkPage({ signal }) {
  const stop = (operationId) => onClick(() => api.post(path`/operations/${operationId}/stop`).then(() => finished(t("status.stopped"))));
  const what = (job) => [h("b", null, t(`bulk.${job.action}`), (job.toQueue ?? job.priority) != null && ` → ${job.toQueue ?? job.priority}`), h("span", { class: "hint clipped" }, scopeText(job))];
  const progress = (job) => progressBar(t("progress"), job.status === "done" ? Math.max(job.total, 1) : job.examined, job.total);
  const columns = [
    [t("field.action"), what],
    [t("field.status"), (job) => h("span", { class: "row" }, statusBadge(job.status), job.status === "running" && button(t("bulk.stop"), stop(job.operationId), "small"))],
    [t("progress"), progress, "wide-only"],
    [t("bulk.changed"), (job) => `${amount(job.changed)} / ${amount(job.total)}`, "numeric"],
    [t("bulk.started"), (job) => ago(job.startedAt), "wide-only"],
  ];
  const draw = (jobs) => table(t("nav.bulk"), columns, jobs, (job) => job.operationId);
  const [queues, list] = await Promise.all([queueNames(signal), paged({ route: "/operations", draw, empty: emptyState("bulk", t("bulk.none"), t("bulk.none.text")), seconds: SECONDS, signal })]);
  return [heading(t("nav.bulk"), { note: t("bulk.note"), actions: button(t("bulk.start"), () => askForBulkAction(queues), "primary") }), card(null, list)];
}
