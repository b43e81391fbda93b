// A column is [heading, cell(item), classes]. The class "wide-only" leaves it out on a phone.

import { fill, h } from "../../shared/dom.js";
import { t } from "../../shared/i18n.js";
import { button } from "../../shared/widgets.js";
import { pageOf } from "../session.js";
import { onClick } from "./actions.js";
import { NOTHING } from "./layout.js";
import { poll, update } from "./live.js";

const PAGE_SIZE = 50;

function cell([, content, look], item) {
  const value = content(item);
  return h("td", { class: look }, value || value === 0 ? value : h("span", { class: "muted" }, NOTHING));
}

export function table(name, columns, items, keyOf) {
  const head = h("tr", null, columns.map(([title, , look]) => h("th", { scope: "col", class: look }, title)));
  const rows = items.map((item) => h("tr", { "data-key": keyOf?.(item) }, columns.map((column) => cell(column, item))));
  return h("div", { class: "table-scroll", tabindex: 0, role: "group", "aria-label": name }, h("table", { class: "table" }, h("thead", null, head), h("tbody", null, rows)));
}

/**
 * One page of a list at a time. `load(cursor)` replaces `route` and `query` for a list that needs
 * more than one call. With `seconds`, the page on show is kept up to date.
 */
export async function paged({ route, query, load, draw, empty, seconds, signal }) {
  const read = load ?? ((cursor) => pageOf(route, { limit: PAGE_SIZE, ...query, cursor }, signal));
  const [body, number] = [h("div"), h("span", { class: "muted small grow", role: "status" })];
  let [trail, nextCursor, asked] = [[null], null, 0];

  async function show(cursors, put) {
    const turn = ++asked;
    const page = await read(cursors.at(-1));
    if (turn !== asked) return;
    [trail, nextCursor] = [cursors, page.nextCursor];
    put(body, page.items.length || nextCursor || trail.length > 1 ? draw(page.items) : empty);
    number.textContent = t("page", { number: trail.length });
    previous.ariaDisabled = trail.length === 1;
    next.ariaDisabled = !nextCursor;
    pager.hidden = trail.length === 1 && !nextCursor;
  }

  let turning = 0;
  async function turnTo(cursors) {
    turning++;
    await show(cursors, fill).finally(() => turning--);
    body.parentElement.scrollIntoView({ block: "nearest" });
  }

  const previous = button(t("previous"), onClick(() => trail.length > 1 && turnTo(trail.slice(0, -1))), "small");
  const next = button(t("next"), onClick(() => nextCursor && turnTo([...trail, nextCursor])), "small");
  const pager = h("div", { class: "row pager" }, number, previous, next);
  await show(trail, fill);
  if (seconds) poll(seconds, () => turning || show(trail, update), signal);
  return h("div", null, body, pager);
}

/** A `load` for a list that is already here. */
export const slices = (items, size) => (cursor) => {
  const end = (cursor ?? 0) + size;
  return { items: items.slice(end - size, end), nextCursor: end < items.length ? end : null };
};
