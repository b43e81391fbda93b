import { path } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { t } from "../../shared/i18n.js";
import { button } from "../../shared/widgets.js";
import { address } from "../address.js";
import { finished, onClick } from "../parts/actions.js";
import { shareBar } from "../parts/charts.js";
import { amount, card, heading, linkButton, queueLink, statusBadge } from "../parts/layout.js";
import { paged, table } from "../parts/tables.js";
import { api } from "../session.js";

const SECONDS = 5;

export const queueParts = (counts) => ["completed", "assigned", "preassigned", "failed", "queued", "scheduled"].map((status) => [status, counts[status]]);

export const queueProgress = (counts) => shareBar(queueParts(counts));

export function pauseButton({ name, paused }, look) {
  const toggle = async () => {
    await api.patch(path`/queues/${name}`, { paused: !paused });
    finished();
  };
  return button(t(paused ? "action.resume" : "action.pause"), onClick(toggle), look);
}

export async function queuesPage({ signal }) {
  const count = (title, status, look = "wide-only") => [title, (queue) => amount(queue.counts[status]), `numeric ${look}`];
  const columns = [
    [t("field.queue"), (queue) => h("span", { class: "row" }, queueLink(queue.name), queue.paused && statusBadge("paused"))],
    [t("progress"), (queue) => queueProgress(queue.counts), "wide-only"],
    [t("field.priority"), (queue) => queue.priority, "numeric wide-only"],
    count(t("overview.waiting"), "queued", ""),
    count(t("overview.inHand"), "assigned"),
    count(t("trouble.failed"), "failed"),
    count(t("series.completed"), "completed"),
    [t("actions"), (queue) => pauseButton(queue, "small"), "numeric"],
  ];
  const draw = (queues) => table(t("nav.queues"), columns, queues, (queue) => `${queue.paused} ${queue.name}`);
  return [
    heading(t("nav.queues"), { note: t("queues.note"), actions: linkButton(t("queues.new"), address("new-queue"), "primary") }),
    card(null, await paged({ route: "/queues", draw, seconds: SECONDS, signal })),
  ];
}
