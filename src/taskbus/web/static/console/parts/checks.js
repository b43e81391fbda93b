// A queue's known-answer checks.

import { path } from "../../shared/api.js";
import { h } from "../../shared/dom.js";
import { t } from "../../shared/i18n.js";
import { isObject } from "../../shared/json.js";
import { summaryText } from "../../shared/package-view.js";
import { schemaForm } from "../../shared/schema-form.js";
import { schemaLike } from "../../shared/schema.js";
import { button, toast } from "../../shared/widgets.js";
import { api, find } from "../session.js";
import { ask, onClick } from "./actions.js";
import { inputs, rowsEditor } from "./inputs.js";
import { card, chips, emptyState } from "./layout.js";
import { paged, table } from "./tables.js";

function packageEditor(workPackage = { "": "" }) {
  if (!isObject(workPackage) || !Object.values(workPackage).every((value) => typeof value === "string" && !value.includes("\n"))) {
    const field = inputs({ workPackage: { kind: "json" } }, { workPackage }, "stack");
    return { element: field.element, read: () => field.read().workPackage };
  }
  const pairs = Object.entries(workPackage).map(([fieldName, value]) => ({ fieldName, value }));
  const rows = rowsEditor(pairs, (pair) => inputs({ fieldName: { required: true }, value: {} }, pair, "row-grid"), t("builder.add"));
  return { element: rows.element, read: () => Object.fromEntries(rows.read().map(({ fieldName, value }) => [fieldName, value ?? ""])) };
}

/** Makes a check, from nothing or from a finished segment, or edits one that has a `checkId`. */
export function editCheck(queue, start = { roles: ["*"] }, after = () => toast(t("saved"))) {
  const fields = inputs(
    { checkId: { required: true, readonly: Boolean(start.checkId) }, summary: {}, roles: { kind: "list", required: true, hint: t("hint.taskRoles") }, branch: {} },
    { ...start, summary: summaryText(start.summary) },
  );
  const work = packageEditor(start.workPackage);
  // A known answer need only name the fields that matter.
  const schema = isObject(queue.resultSchema) ? { ...queue.resultSchema, required: [] } : start.expected != null && schemaLike(start.expected);
  const answer = schemaForm(schema, start.expected);

  async function act() {
    const expected = answer.read();
    if (expected === undefined) return false;
    if (answer.isBlank()) throw new Error(t("checks.needsAnswer"));
    const { checkId, roles, branch } = { ...fields.read(), ...(start.checkId && start), ...fields.changes() };
    const route = path`/checks/${checkId}`;
    if (!start.checkId && (await find(route))) throw new Error(t("taken", { id: checkId }));
    const { summary } = { ...start, ...fields.changes() };
    return api.put(route, { queue: queue.name, roles, branch, summary, workPackage: work.read(), expected });
  }

  const body = [fields.element, h("h3", null, t("task.package")), work.element, h("h3", null, t("task.expected")), answer.element];
  ask({ title: t("checks.one"), confirm: t("save"), body, act, after, wide: true });
}

/** It redraws by itself, so that unsaved changes to the queue around it stay. */
export async function checksCard(queue, signal) {
  const holder = h("div");
  const refresh = async () => holder.replaceChildren(await paged({ route: "/checks", query: { queue: queue.name }, draw, empty, signal }));
  const edit = (checkId) => onClick(async () => editCheck(queue, await api.get(path`/checks/${checkId}`), refresh));
  const remove = (checkId) => () =>
    ask({ title: t("checks.delete"), text: t("checks.delete.text", { checkId }), isDestructive: true, act: () => api.delete(path`/checks/${checkId}`), after: refresh });
  const columns = [
    [t("field.checkId"), (check) => check.checkId],
    [t("field.summary"), (check) => summaryText(check.summary), "wide-only"],
    [t("field.roles"), (check) => chips(check.roles), "wide-only"],
    [t("actions"), ({ checkId }) => h("span", { class: "row actions" }, button(t("edit"), edit(checkId), "small"), button(t("delete"), remove(checkId), "small")), "numeric"],
  ];
  const draw = (checks) => table(t("checks.title"), columns, checks);
  const empty = emptyState("done", t("checks.none"), t("checks.none.text"));
  await refresh();
  return card(t("checks.title"), holder, { note: t("checks.note"), actions: button(t("checks.add"), () => editCheck(queue, undefined, refresh)) });
}
