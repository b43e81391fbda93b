// How much work needs a supervisor. Counting stops at a short page, so its cost does not grow.

import { formatNumber } from "../../shared/i18n.js";
import { pageOf } from "../session.js";
import { poll } from "./live.js";

const COUNTED = 20;
const SECONDS = 15;

export const TROUBLES = {
  disputed: { route: "/tasks", query: { status: "disputed" } },
  unassignable: { route: "/unassignable", query: {} },
  failed: { route: "/tasks", query: { status: "failed" } },
  overdue: { route: "/tasks", query: { overdue: true } },
};

const changes = new EventTarget();
let latest;

async function recount() {
  const counted = Object.entries(TROUBLES).map(async ([kind, { route, query }]) => {
    const { items, nextCursor } = await pageOf(route, { ...query, limit: COUNTED });
    return [kind, { count: items.length, hasMore: Boolean(nextCursor) && items.length > 0 }];
  });
  latest = Object.fromEntries(await Promise.all(counted));
  changes.dispatchEvent(new Event("change"));
}

export function startCountingAttention() {
  // The counts are a side note: the page itself reports a fault.
  const soon = () => recount().catch(() => {});
  addEventListener("reloadpage", soon);
  addEventListener("hashchange", soon);
  soon();
  poll(SECONDS, recount);
}

export function followAttention(show, signal) {
  if (latest) show(latest);
  changes.addEventListener("change", () => show(latest), { signal });
}

export const countText = ({ count, hasMore }) => `${formatNumber(count)}${hasMore ? "+" : ""}`;
