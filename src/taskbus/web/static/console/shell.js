// What surrounds every page: the menu, and word of a lost connection.

import { h } from "../shared/dom.js";
import { t } from "../shared/i18n.js";
import { button, languageSwitch, notice } from "../shared/widgets.js";
import { address } from "./address.js";
import { countText, followAttention, startCountingAttention } from "./parts/attention-counts.js";
import { glyph } from "./parts/glyphs.js";
import { connection, signOut } from "./session.js";

const SECTIONS = ["overview", "attention", "tasks", "queues", "workers", "import", "export", "bulk", "sinks"];

export function shell(main) {
  const count = h("span", { class: "badge warn", hidden: true });
  const links = new Map(
    SECTIONS.map((name) => {
      const section = name === "overview" ? "" : name;
      return [section, h("a", { href: address(section) }, glyph(name), h("span", { class: "grow" }, t(`nav.${name}`)), name === "attention" && count)];
    }),
  );
  followAttention((counts) => {
    const all = Object.values(counts);
    const total = { count: all.reduce((sum, kind) => sum + kind.count, 0), hasMore: all.some((kind) => kind.hasMore) };
    count.textContent = countText(total);
    count.hidden = total.count === 0;
  });
  startCountingAttention();

  const offline = h("div", { hidden: true }, notice(t("offline"), "warn"));
  connection.addEventListener("reachable", () => (offline.hidden = true));
  connection.addEventListener("unreachable", () => (offline.hidden = false));
  // The start page then says that the key was refused.
  connection.addEventListener("unauthenticated", () => location.reload());

  const menu = button([glyph("menu"), t("nav.menu")], () => menu.setAttribute("aria-expanded", menu.ariaExpanded !== "true"), "menu-button", { "aria-expanded": false });
  const sidebar = h(
    "header",
    { class: "sidebar" },
    button(t("nav.skip"), () => main.focus(), "skip"),
    h("a", { class: "brand", href: address("") }, "Taskbus"),
    menu,
    h("nav", { "aria-label": t("nav.menu") }, [...links.values()]),
    h("div", { class: "row sidebar-foot" }, languageSwitch(), h("a", { class: "button quiet small", href: "docs" }, "API"), button(t("signOut"), signOut, "quiet small")),
  );

  return {
    element: h("div", { class: "frame" }, sidebar, h("div", { class: "content" }, h("div", { class: "connection", role: "status" }, offline), main)),
    markSection(current) {
      menu.setAttribute("aria-expanded", false);
      for (const [section, link] of links) link.ariaCurrent = section === current ? "page" : null;
    },
  };
}
