import { fill, h } from "../../shared/dom.js";
import { formatNumber, t } from "../../shared/i18n.js";
import { toNumber } from "../../shared/json.js";
import { button, notice } from "../../shared/widgets.js";
import { address } from "../address.js";
import { TROUBLES, countText, followAttention } from "../parts/attention-counts.js";
import { barChart, legend, minutesPerBar, shareBar, sparkline } from "../parts/charts.js";
import { glyph } from "../parts/glyphs.js";
import { amount, card, duration, emptyState, heading, linkButton, linkTabs, padded, person, queueLink, statusBadge, tile } from "../parts/layout.js";
import { poll, update } from "../parts/live.js";
import { table } from "../parts/tables.js";
import { api } from "../session.js";
import { queueProgress } from "./queues.js";
import { WORKER_STATES, holdings } from "./workers.js";

const SECONDS = 3;
const WINDOWS = [15, 60, 480, 1440];
const SERIES = ["completed", "assigned", "created"];
const SHOWN = 8;
const WORRYING_LAG_SECONDS = 10;

const total = (counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);

function firstSteps(stats, hasForm) {
  const steps = [
    ["tasks", total(stats.total.counts) > 0, address("import", "tasks")],
    ["form", hasForm, address("queues", "default")],
    ["workers", total(stats.workerCounts) > 0, address("import", "workers")],
    ["links", false, address("workers")],
  ];
  const next = steps.findIndex(([, isDone]) => !isDone);
  const step = ([name, isDone, href], index) =>
    h(
      "li",
      { class: isDone && "is-done" },
      h("span", { class: "step-mark" }, isDone ? [glyph("done"), h("span", { class: "visually-hidden" }, t("status.done"))] : index + 1),
      h("div", { class: "grow" }, h("h3", null, t(`start.${name}`)), h("p", { class: "muted" }, t(`start.${name}.text`))),
      linkButton(t(`start.${name}.action`), href, index === next && "primary"),
    );
  return card(t("start.title"), h("ol", { class: "steps" }, steps.map(step)), { note: t("start.note") });
}

function tiles({ total: { depth, counts, oldestWaitSeconds, activity }, workerCounts }) {
  return [
    tile(t("overview.waiting"), amount(depth), t("overview.oldest", { time: duration(oldestWaitSeconds) })),
    tile(t("overview.inHand"), amount(counts.assigned), t("overview.busy", { busy: workerCounts.busy, all: total(workerCounts) - workerCounts.inactive })),
    tile(t("series.completed"), amount(activity?.completed), t("overview.handling", { time: duration(activity?.handling.mean) })),
    tile(t("overview.medianWait"), duration(activity?.wait.p50), t("overview.p95", { time: duration(activity?.wait.p95) })),
  ];
}

function queueTable({ queues }) {
  const columns = [
    [t("field.queue"), (queue) => h("span", { class: "row" }, queueLink(queue.name), queue.paused && statusBadge("paused"))],
    [t("progress"), (queue) => queueProgress(queue.counts), "wide-only"],
    [t("overview.waiting"), (queue) => amount(queue.depth), "numeric"],
    [t("overview.inHand"), (queue) => amount(queue.counts.assigned), "numeric wide-only"],
    [t("overview.oldestWait"), (queue) => duration(queue.oldestWaitSeconds), "numeric"],
    [t("overview.medianWait"), (queue) => duration(queue.activity?.wait.p50), "numeric wide-only"],
    [t("series.completed"), ({ activity }) => h("span", { class: "trend" }, activity?.series && sparkline(activity.series.completed), amount(activity?.completed)), "numeric wide-only"],
  ];
  const used = queues.filter((queue) => total(queue.counts) > 0);
  return table(t("nav.queues"), columns, used.toSorted((a, b) => b.depth - a.depth).slice(0, SHOWN), (queue) => queue.name);
}

function team({ workerCounts }, busy) {
  const parts = WORKER_STATES.map((state) => [state, workerCounts[state]]);
  const columns = [
    [t("worker"), (worker) => person(worker.workerId, worker.name)],
    [t("workers.holding"), holdings],
    [t("series.completed"), (worker) => amount(worker.activity?.completed), "numeric wide-only"],
    [t("workers.handling"), (worker) => duration(worker.activity?.meanHandlingSeconds), "numeric wide-only"],
  ];
  return [
    padded(shareBar(parts), legend(parts)),
    busy.length ? table(t("overview.team"), columns, busy, (worker) => worker.workerId) : emptyState("workers", t("overview.nobody"), t("overview.nobody.text")),
  ];
}

function attention(signal) {
  const list = h("ul", { class: "troubles" });
  const line = (kind, counted) =>
    h("li", null, h("a", { href: address("attention", kind) }, h("span", { class: "grow" }, h("b", null, t(`trouble.${kind}`)), h("span", { class: "hint" }, t(`trouble.${kind}.short`))), h("span", { class: ["badge", counted?.count > 0 && (kind === "failed" ? "bad" : "warn")] }, counted ? countText(counted) : "…")));
  const show = (counts) => update(list, Object.keys(TROUBLES).map((kind) => line(kind, counts[kind])));
  show({});
  followAttention(show, signal);
  return card(t("nav.attention"), list);
}

export async function overviewPage({ query, signal }) {
  const window = WINDOWS.find((minutes) => minutes === Number(query.window)) ?? WINDOWS[0];
  const [top, figures, chart, queues, people, switches] = ["stack", "tiles", "card-body", null, null, "tabs small-tabs"].map((look) => h("div", { class: look }));
  let [series, isPaused, stats] = [SERIES[0], false, null];

  function drawChart() {
    const values = stats.total.activity?.series?.[series];
    const caption = values && h("p", { class: "hint" }, t("chart.per", { count: minutesPerBar(values) }));
    update(chart, values ? [caption, barChart(t(`series.${series}`), values, stats.windowStart)] : h("p", { class: "muted" }, t("overview.ledgerDown")));
    SERIES.forEach((name, index) => (switches.children[index].ariaPressed = name === series));
  }

  async function refresh() {
    const [figured, busy] = await Promise.all([
      api.get("/stats", { query: { window, limit: 1 }, signal }),
      api.get("/stats/workers", { query: { window, state: "busy", limit: SHOWN }, signal }),
    ]);
    stats = figured;
    const { available, lagSeconds } = stats.ledger;
    const hasTasks = total(stats.total.counts) > 0;
    const isNew = !hasTasks || total(stats.workerCounts) === 0;
    const hasForm = isNew && (await api.get("/queues", { signal })).items.some((queue) => queue.resultSchema);
    const warning = available ? toNumber(lagSeconds) > WORRYING_LAG_SECONDS && t("overview.ledgerLate", { time: duration(lagSeconds) }) : t("overview.ledgerDown");
    update(top, warning && notice(warning, "warn"), isNew && firstSteps(stats, hasForm));
    dashboard.hidden = controls.hidden = !hasTasks;
    update(figures, tiles(stats));
    update(queues, queueTable(stats));
    update(people, team(stats, busy.items));
    drawChart();
  }

  const choose = (name) => () => {
    series = name;
    drawChart();
  };
  fill(switches, SERIES.map((name) => h("button", { type: "button", onclick: choose(name) }, t(`series.${name}`))));
  const live = button(t("overview.live"), () => (live.ariaPressed = !(isPaused = !isPaused)), "quiet live", { "aria-pressed": true });
  const windowName = (minutes) => (minutes < 60 ? `${formatNumber(minutes)} min` : `${formatNumber(minutes / 60)} h`);
  const controls = h("div", { class: "row" }, live, linkTabs(t("overview.window"), WINDOWS.map((minutes) => [windowName(minutes), address("", null, { window: minutes }), minutes === window])));
  const seeAll = (section) => ({ actions: linkButton(t(`overview.all.${section}`), address(section), "quiet small") });
  const dashboard = h(
    "div",
    { class: "stack" },
    figures,
    h("div", { class: "columns even-height" }, card(t("overview.throughput"), chart, { actions: switches }), attention(signal)),
    card(t("nav.queues"), queues, seeAll("queues")),
    card(t("overview.team"), people, seeAll("workers")),
  );

  await refresh();
  poll(SECONDS, () => isPaused || refresh(), signal);
  return [heading(t("nav.overview"), { actions: controls }), top, dashboard];
}
