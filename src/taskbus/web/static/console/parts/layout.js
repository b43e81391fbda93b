// Headings, cards, and the ways in which common values are shown.

import { h } from "../../shared/dom.js";
import { formatDateTime, formatDuration, formatNumber, formatRelative, t } from "../../shared/i18n.js";
import { toNumber } from "../../shared/json.js";
import { badge } from "../../shared/widgets.js";
import { address } from "../address.js";
import { glyph } from "./glyphs.js";

const TONES = {
  info: ["assigned", "preassigned", "in_progress", "busy", "running"],
  good: ["completed", "agreed", "resolved", "waiting", "done", "ok"],
  warn: ["disputed", "paused", "overdue", "retrying", "parked", "stopped"],
  bad: ["failed", "down"],
};

export const NOTHING = "—";

/** `back` is the section that the page belongs to. */
export function heading(title, { back, badges, note, actions } = {}) {
  return h(
    "div",
    { class: "heading" },
    back && h("a", { class: "back", href: address(back) }, glyph("back"), t(`nav.${back}`)),
    h("div", { class: "row spread" }, h("div", { class: "row" }, h("h1", { tabindex: -1 }, title), badges), actions && h("div", { class: "row" }, actions)),
    note && h("p", { class: "muted" }, note),
  );
}

export function card(title, content, { actions, note } = {}) {
  const words = title && h("div", { class: "grow" }, h("h2", null, title), note && h("p", { class: "hint" }, note));
  return h("section", { class: "card flush" }, title && h("div", { class: "card-head row" }, words, actions), content);
}

export const padded = (...children) => h("div", { class: "card-body stack" }, children);

export const emptyState = (picture, title, text, ...actions) =>
  h("div", { class: "empty" }, glyph(picture), h("p", { class: "lead" }, title), text && h("p", { class: "muted" }, text), actions.length > 0 && h("div", { class: "row" }, actions));

export const linkButton = (label, href, look) => h("a", { class: ["button", look], href }, label);

/** Each tab is [label, address, isCurrent]. */
export const linkTabs = (name, tabs) =>
  h("nav", { class: "tabs", "aria-label": name }, tabs.map(([label, href, isCurrent]) => h("a", { href, "aria-current": isCurrent ? "true" : null }, label)));

/** Pairs with no value are left out. */
export const facts = (pairs) =>
  h("dl", { class: "facts" }, pairs.map(([name, value]) => (value || value === 0) && h("div", null, h("dt", null, name), h("dd", null, value))).filter(Boolean));

export const tile = (name, value, note) =>
  h("div", { class: "card tile" }, h("p", { class: "muted" }, name), h("p", { class: "figure" }, value), note && h("p", { class: "hint" }, note));

export const statusBadge = (status) => badge(t(`status.${status}`), Object.keys(TONES).find((tone) => TONES[tone].includes(status)));

const linkTo = (section) => (id, label) => id != null && h("a", { class: "name", href: address(section, id) }, label || id);
export const [taskLink, queueLink, workerLink] = ["tasks", "queues", "workers"].map(linkTo);

export const batchLink = (batchId) => batchId && h("a", { class: "name", href: address("tasks", null, { batchId }) }, batchId);

export const moment = (time) => time && h("time", { datetime: time }, formatDateTime(time));

export const ago = (time) => time && h("time", { datetime: time, title: formatDateTime(time) }, formatRelative(time));

export function duration(seconds) {
  if (seconds == null) return NOTHING;
  return toNumber(seconds) < 1 ? `< ${formatDuration(1)}` : formatDuration(seconds);
}

export const amount = (value) => (value == null ? NOTHING : formatNumber(value, { maximumFractionDigits: 1 }));

export const chips = (names) => names.length > 0 && h("span", { class: "chips" }, names.map((name) => h("span", { class: "chip" }, name === "*" ? t("anyone") : name)));

export function person(workerId, name) {
  const [first, ...rest] = (name || workerId).split(/[\s_-]+/).map((word) => [...word][0]);
  const hue = [...workerId].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0) * 47) % 360, 0);
  const avatar = h("span", { class: "avatar", "aria-hidden": true, style: { "--hue": hue } }, [first, rest.at(-1)].join("").toUpperCase());
  return h("span", { class: "person" }, avatar, workerLink(workerId, name));
}

export const progressBar = (label, done, total) => h("progress", { "aria-label": label, max: Math.max(total, 1), value: done });
