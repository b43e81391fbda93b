// The screens with no task on them.

import { path } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { t } from "../shared/i18n.js";
import { button, icon } from "../shared/widgets.js";
import { shortcutButton } from "./shortcuts.js";
import { explainShortage } from "./shortage.js";

// Under the 30 s at which proxies commonly give up on a request.
const WAIT_SECONDS = 25;

export const message = (iconName, title, ...content) =>
  h("div", { class: ["card empty message", iconName] }, icon(iconName), h("h1", { tabindex: -1 }, title), content);

export const muted = (text) => h("p", { class: "muted" }, text);

export async function waitingScreen(desk, signal) {
  const ask = (wait) => desk.api.post(path`/workers/${desk.workerId}/next`, undefined, { query: { wait }, signal });
  let assignment = await ask(0);
  const why = h("div", { class: "why" });
  if (!assignment)
    desk.show(t("waiting.title"), message("inbox", t("waiting.title"), muted(t("waiting.explained")), why));
  while (!assignment) {
    const { reasons, element } = await explainShortage(desk, "push", signal);
    if (element.textContent !== why.firstChild?.textContent) {
      fill(
        why,
        element,
        reasons.includes("queue_mode") && button(t("waiting.openList"), () => desk.setMode("pull"), "primary"),
      );
    }
    assignment = await ask(WAIT_SECONDS);
  }
  desk.openTask(assignment);
}

export async function breakScreen(desk, signal) {
  const resume = shortcutButton(t("break.end"), "B", () => desk.endBreak(), "primary");
  desk.show(t("break.title"), message("pause", t("break.title"), muted(t("break.explained")), resume));
  await desk.putBackEverything(signal);
}
