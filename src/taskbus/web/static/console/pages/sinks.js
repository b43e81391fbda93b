import { path } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { t } from "../../shared/i18n.js";
import { button, notice } from "../../shared/widgets.js";
import { address } from "../address.js";
import { ask, finished, onClick, problemText } from "../parts/actions.js";
import { ago, amount, card, emptyState, heading, padded, statusBadge, taskLink, tile } from "../parts/layout.js";
import { liveRegion } from "../parts/live.js";
import { paged, table } from "../parts/tables.js";
import { api } from "../session.js";

const SECONDS = 5;
const COUNTS = ["backlog", "retrying", "parked", "delivered"];

export async function sinksPage({ signal }) {
  const columns = [
    [t("field.name"), ({ name }) => h("a", { class: "name", href: address("sinks", name) }, name)],
    [t("field.status"), (sink) => statusBadge(sink.state)],
    ...COUNTS.map((name) => [t(`sinks.${name}`), (sink) => amount(sink[name]), "numeric wide-only"]),
    [t("sinks.last"), (sink) => ago(sink.lastDeliveredAt), "wide-only"],
  ];
  const draw = (sinks) => table(t("nav.sinks"), columns, sinks, (sink) => sink.name);
  const list = await paged({ load: () => api.get("/sinks", { signal }), draw, empty: emptyState("sinks", t("sinks.none"), t("sinks.none.text")), seconds: SECONDS, signal });
  return [heading(t("nav.sinks"), { note: t("sinks.note") }), card(null, list)];
}

async function parkedCard(route, signal) {
  const replay = (body) => onClick(async () => finished(t("sinks.replayed", { count: (await api.post(`${route}/replay`, body)).events })));
  const discard = (eventId) => () => ask({ title: t("sinks.discard"), text: t("sinks.discard.text"), isDestructive: true, act: () => api.post(`${route}/discard`, { eventId }) });
  const columns = [
    [t("task"), (event) => [taskLink(event.taskId), h("span", { class: "hint clipped" }, event.type)]],
    [t("why"), (event) => h("span", { class: "value" }, event.error)],
    [t("sinks.attempts"), (event) => event.attempts, "numeric wide-only"],
    [t("worker.since"), (event) => ago(event.firstFailedAt), "wide-only"],
    [t("actions"), ({ taskId, eventId }) => h("span", { class: "row actions" }, button(t("sinks.replay"), replay({ taskId }), "small"), button(t("sinks.discard"), discard(eventId), "small")), "numeric"],
  ];
  const draw = (events) => table(t("sinks.parkedEvents"), columns, events, (event) => event.eventId);
  try {
    const list = await paged({ route: `${route}/parked`, draw, empty: emptyState("done", t("sinks.noneParked")), seconds: SECONDS, signal });
    return card(t("sinks.parkedEvents"), list, { note: t("sinks.parked.text"), actions: button(t("sinks.replayAll"), replay({})) });
  } catch (problem) {
    if (problem.status !== 403) throw problem;
    return card(t("sinks.parkedEvents"), padded(notice(problemText(problem), "info")));
  }
}

export async function sinkPage({ id, signal }) {
  const route = path`/sinks/${id}`;
  async function health() {
    const sink = await api.get(route, { signal });
    return [
      heading(sink.name, { back: "sinks", badges: statusBadge(sink.state) }),
      h("div", { class: "tiles" }, COUNTS.map((name) => tile(t(`sinks.${name}`), amount(sink[name])))),
      sink.state !== "ok" && sink.lastError && notice([ago(sink.lastErrorAt), ": ", sink.lastError], "warn"),
    ];
  }
  return Promise.all([liveRegion(SECONDS, health, signal), parkedCard(route, signal)]);
}
