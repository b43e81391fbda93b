// A page is an async function from {id, query, signal} to elements. `signal` ends when it is left.

import { fill } from "../shared/dom.js";
import { t } from "../shared/i18n.js";
import { button } from "../shared/widgets.js";
import { address, currentAddress, reload } from "./address.js";
import { attentionPage } from "./pages/attention.js";
import { bulkPage } from "./pages/bulk.js";
import { disputePage } from "./pages/dispute.js";
import { exportPage } from "./pages/export.js";
import { importPage } from "./pages/import.js";
import { overviewPage } from "./pages/overview.js";
import { queuePage } from "./pages/queue.js";
import { queuesPage } from "./pages/queues.js";
import { sinkPage, sinksPage } from "./pages/sinks.js";
import { taskPage } from "./pages/task.js";
import { tasksPage } from "./pages/tasks.js";
import { workerPage } from "./pages/worker.js";
import { workersPage } from "./pages/workers.js";
import { card, emptyState, heading, linkButton } from "./parts/layout.js";

const PAGES = new Map([
  ["", { list: overviewPage }],
  ["attention", { list: attentionPage, one: attentionPage }],
  ["disputes", { one: disputePage, under: "attention" }],
  ["tasks", { list: tasksPage, one: taskPage }],
  ["queues", { list: queuesPage, one: queuePage }],
  ["new-queue", { list: queuePage, under: "queues" }],
  ["workers", { list: workersPage, one: workerPage }],
  ["import", { list: importPage, one: importPage }],
  ["export", { list: exportPage }],
  ["bulk", { list: bulkPage }],
  ["sinks", { list: sinksPage, one: sinkPage }],
]);

const failure = (title, text) => [
  heading(title),
  card(null, emptyState("alert", text, null, button(t("tryAgain"), reload), linkButton(t("nav.overview"), address("")))),
];

export function startRouter(main, markSection) {
  let visit;

  async function contentOf(signal) {
    try {
      const { section, id, query } = currentAddress();
      const entry = PAGES.get(section);
      const page = id ? entry?.one : entry?.list;
      markSection(entry?.under ?? section);
      return page ? await page({ id, query, signal }) : failure(t("notFound"), t("noSuchPage"));
    } catch (error) {
      if (signal.aborted) return null;
      if (error.status === undefined) reportError(error);
      return failure(t(error.status === 404 ? "notFound" : "notLoaded"), error.message);
    }
  }

  async function show(event) {
    visit?.abort();
    const { signal } = (visit = new AbortController());
    const isMove = event?.type === "hashchange";
    if (isMove) for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    main.setAttribute("aria-busy", true);
    const content = await contentOf(signal);
    if (signal.aborted) return;
    fill(main, content).removeAttribute("aria-busy");
    const title = main.querySelector("h1");
    document.title = `${title.textContent} · Taskbus`;
    if (event) title.focus({ preventScroll: true });
    if (isMove) scrollTo(0, 0);
  }

  addEventListener("hashchange", show);
  addEventListener("reloadpage", show);
  show();
}
