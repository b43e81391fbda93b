// Shows what the server made of a file.

import { h } from "../../shared/dom.js";
import { t } from "../../shared/i18n.js";
import { own } from "../../shared/json.js";
import { summaryText } from "../../shared/package-view.js";
import { translated } from "./inputs.js";
import { card } from "./layout.js";
import { paged, slices, table } from "./tables.js";

const IN_PACKAGE = "workPackage.";
const BAD_ROWS_PER_PAGE = 20;
const TARGETS = {
  tasks: ["workPackage", "taskId", "reference", "summary", "queue", "batchId", "priority", "roles", "branch", "scoreAbove", "clones", "notBefore", "dueAt", "preassignTo", "workerBanList", "expected", "segments", "ignore"],
  workers: ["workerId", "name", "roles", "branches", "score", "capacity", "active", "taskIdentifiers", "ignore"],
};

/** The first rows as they were read, under a choice of field for each column. */
export function previewTable(kind, { columns, preview }, onMap) {
  const column = ({ column: name, field }) => {
    const isData = field?.startsWith(IN_PACKAGE);
    const options = translated("target", TARGETS[kind]).map(([value, text]) => h("option", { value }, text));
    const choice = h("select", { "aria-label": t("import.readAs", { name }), "data-column": name, value: isData ? "workPackage" : (field ?? "ignore"), onchange: () => onMap(name, choice.value) }, options);
    const cell = ({ entry }) => summaryText(isData ? own(entry.workPackage, name) : own(entry, field));
    return [h("div", { class: "mapping" }, h("b", null, name), choice), (row) => cell(row) && h("span", { class: "clipped" }, cell(row))];
  };
  return table(t("import.firstRows"), [[t("import.row"), ({ row }) => row, "numeric muted"], ...columns.map(column)], preview);
}

export async function badRowsCard({ badRows, counts }) {
  if (counts.bad === 0) return null;
  const columns = [
    [t("import.row"), ({ row }) => row, "numeric narrow"],
    [t("why"), ({ detail }) => h("span", { class: "value" }, detail)],
  ];
  const title = t("import.bad", { count: counts.bad });
  const note = [t("import.bad.text"), counts.bad > badRows.length && t("import.bad.first", { count: badRows.length })].filter(Boolean).join(" ");
  return card(title, await paged({ load: slices(badRows, BAD_ROWS_PER_PAGE), draw: (rows) => table(t("import.badRows"), columns, rows) }), { note });
}
