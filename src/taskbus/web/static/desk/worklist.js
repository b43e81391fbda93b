// Pull: the list of what the worker may take.

import { path, Problem, serverNow, sleep } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { formatDateTime, formatNumber, formatRelative, t } from "../shared/i18n.js";
import { summaryText } from "../shared/package-view.js";
import { badge, button, field, icon, toast } from "../shared/widgets.js";
import { muted } from "./screens.js";
import { isTyping, keyCap } from "./shortcuts.js";
import { explainShortage } from "./shortage.js";

const PAGE = 50;
const REFRESH_MS = 5000;
const TYPING_MS = 200;

/** The API may give short pages, so this reads on until it has enough. */
async function readItems(desk, filters, wanted, signal) {
  const items = [];
  let cursor;
  do {
    const page = await desk.api.get(path`/workers/${desk.workerId}/worklist`, {
      query: { ...filters, limit: PAGE, cursor },
      signal,
    });
    items.push(...page.items);
    cursor = page.nextCursor;
  } while (cursor && items.length < wanted);
  return { items, hasMore: Boolean(cursor) };
}

function due({ dueAt }) {
  if (!dueAt) return null;
  const isOverdue = Date.parse(dueAt) < serverNow();
  const when = { when: formatRelative(dueAt) };
  return h(
    "span",
    { title: formatDateTime(dueAt) },
    isOverdue ? badge(t("list.overdue", when), "bad") : badge(t("list.due", when)),
  );
}

function row(item, onTake) {
  const title = summaryText(item.summary) || item.taskId;
  const details = [item.queue, item.branch, title !== item.taskId && item.taskId].filter(Boolean).join(" · ");
  return h(
    "li",
    null,
    h(
      "button",
      { type: "button", class: "item", "data-segment": item.segmentId, onclick: () => onTake(item) },
      h(
        "span",
        { class: "grow" },
        h("span", { class: "item-title" }, title),
        h("span", { class: "muted small" }, details),
      ),
      h(
        "span",
        { class: "row" },
        item.preassigned && badge(t("list.preassigned"), "info"),
        item.priority > 0 && badge(t("list.priority", { priority: formatNumber(item.priority) }), "warn"),
        due(item),
      ),
      h("span", { class: "button small" }, t("list.take")),
    ),
  );
}

export async function worklistScreen(desk, signal) {
  const filters = desk.memory.get("filters") ?? { branch: "", queue: "" };
  if (!desk.worker.branches.includes(filters.branch)) filters.branch = "";
  const results = h("div", { class: "card flush" });
  const knownQueues = h("datalist", { id: "queues" });
  const queues = new Set();
  let wanted = PAGE;
  let round = new AbortController();
  const refresh = () => round.abort();

  function setFilter(name, value) {
    filters[name] = value.trim();
    desk.memory.set("filters", filters);
    wanted = PAGE;
    setTimeout(refresh, TYPING_MS);
  }

  async function take({ segmentId }) {
    if (desk.isBusy) return;
    desk.setBusy(true);
    try {
      desk.openTask(await desk.claim(segmentId, signal));
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof Problem)) throw error;
      if (error.code === "at_capacity") return desk.findWork();
      desk.setBusy(false);
      toast(["not_eligible", "not_found"].includes(error.code) ? t("list.gone") : error.detail, "warn");
      refresh();
    }
  }

  async function content(roundSignal) {
    const { items, hasMore } = await readItems(desk, filters, wanted, roundSignal);
    for (const { queue } of items)
      if (!queues.has(queue) && queues.add(queue)) knownQueues.append(h("option", null, queue));
    const showMore = () => {
      wanted += PAGE;
      refresh();
    };
    if (items.length)
      return h(
        "div",
        null,
        h(
          "ul",
          { class: "items" },
          items.map((item) => row(item, take)),
        ),
        hasMore && h("div", { class: "card-foot" }, button(t("list.more"), showMore)),
      );
    const why =
      filters.branch || filters.queue
        ? muted(t("list.filteredOut"))
        : (await explainShortage(desk, "pull", roundSignal)).element;
    return h("div", { class: "empty" }, icon("inbox"), h("h2", null, t("list.empty")), why);
  }

  const buttons = () => [...results.querySelectorAll(".item")];

  function draw(fresh) {
    if (fresh.isEqualNode(results.firstChild)) return;
    const focused = document.activeElement.dataset.segment;
    fill(results, fresh);
    buttons()
      .find((item) => item.dataset.segment === focused)
      ?.focus({ preventScroll: true });
  }

  function moveFocus(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || isTyping(event)) return;
    event.preventDefault();
    buttons()[buttons().indexOf(document.activeElement) + step]?.focus();
  }

  const branches = [
    h("option", { value: "" }, t("list.all")),
    desk.worker.branches.map((name) => h("option", { value: name }, name)),
  ];
  const controls = h(
    "div",
    { class: "filters" },
    desk.worker.branches.length > 0 &&
      field(
        t("list.branch"),
        h("select", { value: filters.branch, onchange: (event) => setFilter("branch", event.target.value) }, branches),
      ),
    // A worker's token cannot list the queues, so any name can be typed.
    field(
      t("list.queue"),
      h("input", {
        type: "search",
        list: "queues",
        maxlength: 128,
        placeholder: t("list.all"),
        value: filters.queue,
        oninput: (event) => setFilter("queue", event.target.value),
      }),
    ),
    knownQueues,
  );
  const heading = h(
    "div",
    { class: "grow" },
    h("h1", { tabindex: -1 }, t("mode.pull")),
    h("p", { class: "hint keys" }, keyCap("↑ ↓"), t("keys.choose"), keyCap("↵"), t("keys.take")),
  );
  desk.show(
    t("mode.pull"),
    h("div", { class: "stack worklist" }, h("div", { class: "list-head" }, heading, controls), results),
  );
  addEventListener("keydown", moveFocus, { signal });

  while (!signal.aborted) {
    round = new AbortController();
    const roundSignal = AbortSignal.any([signal, round.signal]);
    try {
      if (!document.hidden || !results.firstChild) draw(await content(roundSignal));
    } catch (error) {
      if (error.code === "invalid") draw(h("div", { class: "empty" }, muted(t("list.filteredOut"))));
      else if (!roundSignal.aborted) throw error;
    }
    await sleep(REFRESH_MS, roundSignal).catch(() => {});
  }
}
