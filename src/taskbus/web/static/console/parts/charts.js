// Small SVG charts. They stretch to any width, so their labels are HTML.

import { h, svg } from "../../shared/dom.js";
import { formatDateTime, formatNumber, t } from "../../shared/i18n.js";

const MOST_BARS = 60;
const MINUTE = 60_000;

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

export const minutesPerBar = (series) => Math.ceil(series.length / MOST_BARS);

function bars(series) {
  const size = minutesPerBar(series);
  return Array.from({ length: Math.ceil(series.length / size) }, (_, index) => sum(series.slice(index * size, (index + 1) * size)));
}

/** A round top for the axis, whose half is a whole number too. */
function roundTop(most) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
  return [1, 2, 4, 6, 8, 10].map((step) => step * unit).find((top) => top >= most && top % 2 === 0);
}

const plot = (width, attributes, ...marks) => svg("svg", { viewBox: `0 0 ${width} 100`, preserveAspectRatio: "none", ...attributes }, marks);

/** `series` has one count for each minute from `start`. */
export function barChart(name, series, start) {
  const values = bars(series);
  const top = roundTop(Math.max(...values));
  const clock = (minutes) => formatDateTime(+new Date(start) + minutes * MINUTE, { timeStyle: "short" });
  const columns = values.map((value, index) =>
    svg(
      "g",
      { class: index === values.length - 1 && "unfinished" },
      svg("title", null, `${clock(index * minutesPerBar(series))} · ${formatNumber(value)}`),
      svg("rect", { class: "track", x: index, width: 1, height: 100 }),
      svg("rect", { class: "bar", x: index + 0.14, width: 0.72, y: 100 - (100 * value) / top, height: (100 * value) / top }),
    ),
  );
  const rules = [0, 50, 100].map((y) => svg("line", { x2: values.length, y1: y, y2: y }));
  const summary = t("chart.summary", { name, total: sum(series), most: Math.max(...values) });
  const axis = (look, labels) => h("div", { class: look, "aria-hidden": true }, labels.map((label) => h("span", null, label)));
  return h(
    "div",
    { class: "chart" },
    axis("y-axis", [top, top / 2, 0].map((value) => formatNumber(value))),
    plot(values.length, { role: "img", "aria-label": summary }, rules, columns),
    axis("x-axis", [0, 1 / 3, 2 / 3, 1].map((part) => clock(part * series.length))),
  );
}

export function sparkline(series) {
  // The last bar is still filling, and would look like a drop.
  const values = bars(series).slice(0, -1);
  const top = Math.max(...values, 1);
  const line = values.map((value, index) => `${index},${Math.round(96 - (92 * value) / top)}`).join(" ");
  const end = Math.max(values.length - 1, 1);
  return plot(end, { class: "sparkline", "aria-hidden": true }, svg("polygon", { points: `0,100 ${line} ${end},100` }), svg("polyline", { points: line }));
}

/** One bar split among `parts`, which are [status, count]. */
export function shareBar(parts) {
  const total = sum(parts.map(([, count]) => count));
  const present = parts.filter(([, count]) => count > 0);
  const label = present.map(([status, count]) => `${t(`status.${status}`)}: ${formatNumber(count)}`).join(", ") || t("none");
  let x = 0;
  const pieces = present.map(([status, count]) => svg("rect", { class: `fill-${status}`, x: (x += count) - count, width: count, height: 100 }));
  return plot(total || 1, { class: "share", role: "img", "aria-label": label }, svg("title", null, label), pieces);
}

export const legend = (parts) =>
  h("ul", { class: "legend" }, parts.map(([status, count]) => h("li", { class: `fill-${status}` }, t(`status.${status}`), " ", h("b", null, formatNumber(count)))));
