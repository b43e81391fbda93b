import { path, serverNow } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { formatDuration, t } from "../../shared/i18n.js";
import { button } from "../../shared/widgets.js";
import { address, go } from "../address.js";
import { actionForm } from "../parts/actions.js";
import { inputs } from "../parts/inputs.js";
import { amount, card, chips, duration, emptyState, heading, linkButton, linkTabs, person, statusBadge, taskLink } from "../parts/layout.js";
import { paged, table } from "../parts/tables.js";
import { editWorker, issueLinks } from "../parts/worker-actions.js";
import { find } from "../session.js";

const SECONDS = 5;
// Most teams then fit on one page.
const PAGE_SIZE = 100;
const HOLDINGS_SHOWN = 2;

export const WORKER_STATES = ["busy", "waiting", "idle", "inactive"];

export const accuracyText = ({ accuracy }) => accuracy != null && `${amount(accuracy)} %`;

export function holdings({ holding }) {
  const line = ({ taskId, queue, assignedAt }) =>
    h("div", null, taskLink(taskId), " ", h("span", { class: "hint held-for" }, `${queue} · ${formatDuration(Math.max(0, serverNow() - new Date(assignedAt)) / 1000)}`));
  const more = holding.length - HOLDINGS_SHOWN;
  return holding.length > 0 && [holding.slice(0, HOLDINGS_SHOWN).map(line), more > 0 && h("span", { class: "hint" }, `+${more}`)];
}

const nameColumn = () => [t("worker"), (worker) => h("span", { class: "row" }, person(worker.workerId, worker.name), worker.active === false && statusBadge("inactive"))];

const profileColumns = () => [
  nameColumn(),
  [t("field.roles"), (worker) => chips([...worker.roles, ...worker.taskIdentifiers]), "wide-only"],
  [t("field.branches"), (worker) => chips(worker.branches), "wide-only"],
  [t("field.score"), (worker) => amount(worker.score), "numeric wide-only"],
  [t("workers.accuracy"), (worker) => accuracyText(worker) && [accuracyText(worker), h("span", { class: "hint" }, ` (${amount(worker.sampleSize)})`)], "numeric wide-only"],
  [t("actions"), (worker) => worker.active && button(t("links.one"), () => issueLinks(worker), "small"), "numeric"],
];

const activityColumns = () => [
  nameColumn(),
  [t("field.status"), (worker) => statusBadge(worker.state), "wide-only"],
  [t("workers.holding"), holdings],
  [t("workers.lastHour"), (worker) => amount(worker.activity?.completed), "numeric wide-only"],
  [t("workers.handling"), (worker) => duration(worker.activity?.meanHandlingSeconds), "numeric wide-only"],
];

function lookUp() {
  const fields = inputs({ workerId: { required: true, hint: null, placeholder: t("field.workerId") } }, {}, "look-up");
  async function open() {
    const id = fields.read().workerId.trim();
    if (!(await find(path`/workers/${id}`))) throw new Error(t("workers.unknown", { id }));
    go(address("workers", id));
  }
  fields.element.append(h("button", { class: "button" }, t("search")));
  return actionForm({ role: "search" }, open, fields.element, null);
}

export async function workersPage({ query, signal }) {
  const views = ["", "activity", ...WORKER_STATES.slice(0, 3)];
  const view = views.includes(query.view) ? query.view : "";
  const source = view ? { route: "/stats/workers", query: { limit: PAGE_SIZE, state: view === "activity" ? null : view }, seconds: SECONDS } : { route: "/workers", query: { limit: PAGE_SIZE } };
  const list = await paged({
    ...source,
    signal,
    draw: (workers) => table(t("nav.workers"), view ? activityColumns() : profileColumns(), workers, (worker) => worker.workerId),
    empty: view
      ? emptyState("workers", t("workers.noneHere"))
      : emptyState("workers", t("workers.none"), t("start.workers.text"), linkButton(t("start.workers.action"), address("import", "workers"), "primary")),
  });
  const viewName = (name) => t(WORKER_STATES.includes(name) ? `status.${name}` : `workers.view.${name || "profiles"}`);
  const tabs = linkTabs(t("nav.workers"), views.map((name) => [viewName(name), address("workers", null, { view: name }), name === view]));
  const actions = [linkButton(t("nav.import"), address("import", "workers")), button(t("links.all"), () => issueLinks()), button(t("workers.add"), () => editWorker(), "primary")];
  return [heading(t("nav.workers"), { actions }), h("div", { class: "row spread" }, tabs, lookUp()), card(null, list)];
}
