import { fill, h } from "../../shared/dom.js";
import { t } from "../../shared/i18n.js";
import { parseJson } from "../../shared/json.js";
import { button, notice } from "../../shared/widgets.js";
import { address, reload } from "../address.js";
import { onClick } from "../parts/actions.js";
import { glyph } from "../parts/glyphs.js";
import { badRowsCard, previewTable } from "../parts/import-report.js";
import { TIMEZONE, inputs, optionsOf, translated } from "../parts/inputs.js";
import { card, emptyState, heading, linkButton, linkTabs, padded } from "../parts/layout.js";
import { issueLinks } from "../parts/worker-actions.js";
import { api, queueNames } from "../session.js";

const KINDS = ["tasks", "workers"];
const ID_LENGTH = 128;

const batchNamedAfter = (file) => [...file.name.replace(/\.\w+$/, "").replace(/[/~\p{Cc}]/gu, "-")].slice(0, ID_LENGTH).join("");

function optionsForm(kind, queues, query) {
  const isTasks = kind === "tasks";
  const main = inputs(
    {
      queue: isTasks && { kind: "select", options: optionsOf(queues) },
      roles: { hint: t(isTasks ? "hint.taskRoles" : "hint.importRoles") },
      clones: isTasks && { kind: "select", options: [0, 1, 2, 4].map((count) => [count, t("import.people", { count: count + 1 })]) },
      batch: isTasks && {},
      idColumn: !isTasks && {},
    },
    { queue: query.queue ?? "default", roles: isTasks ? "*" : "" },
  );
  const more = inputs(
    {
      sheet: {},
      headerRow: { kind: "number", min: 1 },
      decimal: { kind: "select", options: translated("decimal", ["point", "comma"], t("import.detect")) },
      dateOrder: isTasks && { kind: "select", options: translated("dateOrder", ["dmy", "mdy"], t("import.detect")) },
      timezone: isTasks && {},
      encoding: {},
      idPrefix: isTasks && {},
    },
    { timezone: TIMEZONE },
  );
  function read(mapped) {
    const { idColumn, clones, ...chosen } = { ...main.read(), ...more.read() };
    const map = new Map([...(idColumn ? [[idColumn, "workerId"]] : []), ...mapped]);
    return { ...chosen, clones: Number(clones) || null, map: map.size ? JSON.stringify(Object.fromEntries(map)) : null };
  }
  return { element: padded(main.element, h("details", null, h("summary", null, t("import.more")), more.element)), batch: main.controls.batch, read };
}

function outcome(kind, { counts }, batchId) {
  const next =
    kind === "tasks"
      ? [linkButton(t("import.seeTasks"), address("tasks", null, { batchId: counts.created ? batchId : null }), "primary"), linkButton(t("nav.overview"), address(""))]
      : [button(t("links.all"), () => issueLinks(), "primary"), linkButton(t("nav.workers"), address("workers"))];
  const existing = counts.existing > 0 && t(`import.existing.${kind}`, { count: counts.existing });
  return card(null, emptyState("done", t(`import.created.${kind}`, { count: counts.created }), existing, ...next, button(t("import.another"), reload)));
}

export async function importPage({ id, query, signal }) {
  const kind = KINDS.includes(id) ? id : KINDS[0];
  const options = optionsForm(kind, await queueNames(signal), query);
  const [status, results, fileName] = [h("div", { role: "status" }), h("div", { class: "stack" }), h("b", null, t("import.choose"))];
  const mapped = new Map();
  let file, checking, namedBatch, previewed;

  // Raw, because a large file takes longer than the usual limit on an answer.
  const send = async (chosen, abort) => parseJson(await (await api.post(`/imports/${kind}`, file, { query: chosen, signal: abort, raw: true })).text());
  const working = (text) => fill(status, h("div", { class: "row muted" }, h("progress", { "aria-label": t("progress") }), text));

  function remap(column, field) {
    for (const [other, target] of mapped) if (target === field && !["workPackage", "ignore"].includes(field)) mapped.delete(other);
    mapped.set(column, field);
    check();
  }

  async function check() {
    if (!file) return;
    checking?.abort();
    const turn = (checking = new AbortController());
    const chosen = options.read(mapped);
    previewed = null;
    results.querySelector(".primary")?.setAttribute("aria-disabled", true);
    working(t("import.checking"));
    try {
      const report = await send({ ...chosen, dryRun: true }, AbortSignal.any([signal, turn.signal]));
      const focused = document.activeElement.dataset.column;
      const { created, existing, valid } = report.counts;
      const count = kind === "tasks" ? created : valid;
      const actions = count > 0 && button(t(`import.run.${kind}`, { count }), run, "primary");
      const known = existing > 0 && t(`import.known.${kind}`, { count: existing });
      const note = [t("import.nothingYet"), known, ...report.notes].filter(Boolean).join(" ");
      fill(results, card(t("import.preview", { count: report.counts.rows }), previewTable(kind, report, remap), { note, actions }), await badRowsCard(report));
      [...results.querySelectorAll("select")].find((select) => select.dataset.column === focused)?.focus();
      previewed = chosen;
      fill(status);
    } catch (error) {
      if (error.name === "AbortError") return;
      fill(status, notice(error.message, "bad"));
      // The table stays if its choices may be the cause, so that they can be undone.
      if (mapped.size === 0) fill(results);
    }
  }

  const run = onClick(
    async () => {
      // Only what has been previewed is imported.
      if (!previewed) return;
      const { batch } = previewed;
      working(t("import.running"));
      setup.inert = true;
      const report = await send(previewed).finally(() => (setup.inert = false));
      setup.hidden = true;
      fill(results, await badRowsCard(report));
      fill(status, outcome(kind, report, batch)).querySelector(".primary").focus();
    },
    (text) => fill(status, notice(`${text} ${t("import.safeToRepeat")}`, "bad")),
  );

  function chooseFile({ target }) {
    if (!target.files.length) return;
    if (file?.name !== target.files[0].name) mapped.clear();
    [file] = target.files;
    // So that choosing the same file again, once mended, is a change.
    target.value = "";
    fileName.textContent = file.name;
    if (options.batch && options.batch.value === (namedBatch ?? "")) options.batch.value = namedBatch = batchNamedAfter(file);
    check();
  }

  const picker = h("input", { type: "file", accept: ".csv,.tsv,.txt,.xlsx,.json,.jsonl,.ndjson", "aria-label": t("import.file"), onchange: chooseFile });
  const dropZone = h("div", { class: "drop-zone" }, glyph("import"), fileName, h("span", { class: "hint" }, t(`import.explain.${kind}`)), picker);
  options.element.addEventListener("change", check);
  const setup = h("div", { class: "columns import-setup even-height" }, dropZone, card(t("import.options"), options.element));
  const tabs = linkTabs(t("nav.import"), KINDS.map((name) => [t(`nav.${name}`), address("import", name), name === kind]));
  return [heading(t("nav.import"), { actions: tabs }), setup, status, results];
}
