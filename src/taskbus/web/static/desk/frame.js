// What stays on the page around every screen.

import { fill, h } from "../shared/dom.js";
import { t } from "../shared/i18n.js";
import { badge, button, icon, languageSwitch, notice } from "../shared/widgets.js";
import { shortcutButton } from "./shortcuts.js";

export function mountFrame() {
  const work = h("div", { class: "work-controls" });
  const person = h("div", { class: "person" });
  const connection = h("div", { class: "connection", role: "alert" });
  const main = h("main");
  document.body.prepend(
    h("header", { class: "topbar" }, h("span", { class: "brand" }, "Taskbus"), work, person),
    connection,
    main,
  );
  fill(person, languageSwitch());
  let drawn;

  return {
    show(title, content) {
      document.title = `${title} · Taskbus`;
      for (const dialog of document.querySelectorAll("dialog")) dialog.close();
      fill(main, content);
      scrollTo(0, 0);
      main.querySelector("h1").focus({ preventScroll: true });
    },

    setReachable(isReachable) {
      if (isReachable) fill(connection);
      else if (!connection.firstChild) fill(connection, notice(t("connection.lost"), "bad"));
    },

    update(desk) {
      const { worker, mode, isOnBreak, doneCount } = desk;
      main.setAttribute("aria-busy", desk.isBusy);
      // Drawing the same buttons again would drop a click that is half done.
      if (drawn === (drawn = JSON.stringify([worker && [worker.name], mode, isOnBreak, doneCount]))) return;
      const tab = (value, label) =>
        h("button", { type: "button", "aria-pressed": mode === value, onclick: () => desk.setMode(value) }, label);
      fill(
        work,
        worker && [
          h(
            "div",
            { class: "tabs", role: "group", "aria-label": t("mode.label") },
            tab("push", t("mode.push")),
            tab("pull", t("mode.pull")),
          ),
          !isOnBreak && shortcutButton([icon("pause"), t("break.take")], "B", () => desk.takeBreak(), "quiet"),
        ],
      );
      fill(
        person,
        worker && doneCount > 0 && badge([icon("check"), t("desk.done", { count: doneCount })], "good"),
        worker && h("span", { class: "name" }, worker.name || worker.workerId),
        languageSwitch(),
        worker && button(t("desk.signOut"), () => desk.signOut(), "quiet small"),
      );
    },
  };
}
