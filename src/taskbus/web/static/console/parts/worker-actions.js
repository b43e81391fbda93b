import { path } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { formatDateTime, t } from "../../shared/i18n.js";
import { button, field, openDialog } from "../../shared/widgets.js";
import { address, go } from "../address.js";
import { api, each, find } from "../session.js";
import { ask } from "./actions.js";
import { inputs, withoutNulls } from "./inputs.js";

const HOUR = 3600;
const LINK_HOURS = [8, 12, 24, 24 * 7, 24 * 30];

/** With no worker, adds one. */
export function editWorker(worker) {
  const fields = inputs(
    {
      workerId: !worker && { required: true },
      name: {},
      roles: { kind: "list" },
      branches: { kind: "list" },
      score: { kind: "number", step: "any" },
      capacity: { kind: "number", min: 1, max: 100 },
      taskIdentifiers: worker && { kind: "list" },
    },
    worker ?? { capacity: 1 },
  );
  if (worker) {
    return ask({ title: t("workers.edit"), confirm: t("save"), body: fields.element, act: () => api.patch(path`/workers/${worker.workerId}`, fields.changes()) });
  }
  const newId = () => fields.controls.workerId.value.trim();
  async function act() {
    const { workerId: _, ...profile } = withoutNulls(fields.read());
    // PUT would replace whoever has this id.
    if (await find(path`/workers/${newId()}`)) throw new Error(t("taken", { id: newId() }));
    await api.put(path`/workers/${newId()}`, profile);
  }
  return ask({ title: t("workers.add"), body: fields.element, act, after: () => go(address("workers", newId())) });
}

function showLinks(lines, expiresAt) {
  const text = h("textarea", { class: "mono links", readonly: true, rows: Math.min(lines.length + 3, 12), value: lines.join("\n") });
  const copied = h("span", { class: "hint", role: "status" });
  const copy = () => {
    text.select();
    // navigator.clipboard exists only on HTTPS, and an office may serve plain HTTP.
    if (document.execCommand("copy")) copied.textContent = t("links.copied");
  };
  const open = lines.length === 1 && h("a", { class: "button", href: lines[0].split(" ")[0], target: "_blank", rel: "noreferrer" }, t("links.open"));
  const body = [field(t("links.field", { count: lines.length }), text, t("links.warning", { time: formatDateTime(expiresAt) })), h("div", { class: "row" }, button(t("links.copy"), copy, "primary"), open, copied)];
  openDialog({ title: t("links.ready"), body, wide: lines.length > 1 });
}

/** For one worker, or with none for everyone who is active. */
export function issueLinks(only) {
  const options = LINK_HOURS.map((hours) => [hours * HOUR, hours > 24 ? t("days", { count: hours / 24 }) : t("hours", { count: hours })]);
  const fields = inputs({ ttlSeconds: { kind: "select", options } }, {}, "stack");
  let lines, expiresAt;

  async function act() {
    lines = [];
    for await (const { workerId, name, active } of only ? [only] : each("/workers")) {
      if (!active) continue;
      const issued = await api.post(path`/workers/${workerId}/token`, { ttlSeconds: Number(fields.read().ttlSeconds) });
      const link = new URL(`desk#${new URLSearchParams({ token: issued.token })}`, location.href).href;
      // The link comes first, so that no line pasted into a spreadsheet can start a formula.
      lines.push(only ? link : `${link} ${(name ?? workerId).replace(/\s+/g, " ")}`);
      expiresAt ??= issued.expiresAt;
    }
    if (lines.length === 0) throw new Error(t("links.nobody"));
  }

  const text = only ? t("links.forOne", { name: only.name ?? only.workerId }) : t("links.forAll");
  ask({ title: t(only ? "links.one" : "links.all"), confirm: t("links.issue"), text, body: fields.element, act, after: () => showLinks(lines, expiresAt) });
}
