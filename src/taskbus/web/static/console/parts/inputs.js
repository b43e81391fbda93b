// Forms for the API's own fields. A field's label is the string "field.<name>", and its hint "hint.<name>".

import { h, uniqueId } from "../../shared/dom.js";
import { hasString, t } from "../../shared/i18n.js";
import { parseJson, toNumber } from "../../shared/json.js";
import { button, field, icon } from "../../shared/widgets.js";

export const PRIORITY = { kind: "number", min: -1000, max: 1000 };
export const TIMEZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

const localTime = (time) => new Date(new Date(time) - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
const input = (type, value, attributes) => h("input", { type, autocomplete: "off", value: value ?? "", ...attributes });

function readJson(text) {
  try {
    return parseJson(text);
  } catch {
    throw new Error(t("form.json"));
  }
}

// Each kind makes its control from a value, and reads a value from text that is not empty.
const KINDS = {
  text: [(value, attributes) => input("text", value, attributes), (text) => text],
  list: [(value, attributes) => input("text", value?.join(", "), attributes), (text) => text.split(",").map((part) => part.trim()).filter(Boolean)],
  number: [(value, attributes) => input("number", value == null ? "" : toNumber(value), attributes), Number],
  minutes: [(value, attributes) => input("number", value == null ? "" : +(value / 60).toFixed(3), { step: "any", min: 0, ...attributes }), (text) => Math.round(text * 60)],
  day: [(value, attributes) => input("date", value, { max: "9999-12-31", ...attributes }), (text) => text],
  time: [(value) => input("datetime-local", value && localTime(value), { max: "9999-12-31T23:59" }), (text) => new Date(text).toISOString()],
  json: [(value) => h("textarea", { class: "mono", rows: 10, spellcheck: "false", value: value == null ? "" : JSON.stringify(value, null, 2) }), readJson],
  select: [(value, { options, ...rest }) => h("select", { value: value ?? options[0][0], ...rest }, options.map(([id, text]) => h("option", { value: id }, text))), (text) => text],
};

export const optionsOf = (names, blank) => [...(blank ? [["", blank]] : []), ...names.map((name) => [name, name])];

export const translated = (prefix, names, blank) => [...(blank ? [["", blank]] : []), ...names.map((name) => [name, t(`${prefix}.${name}`)])];

export const checkbox = (label, attributes) => h("label", { class: "tick" }, h("input", { type: "checkbox", ...attributes }), label);

function entry(name, { kind = "text", label = t(`field.${name}`), hint = hasString(`hint.${name}`) && t(`hint.${name}`), suggestions, ...attributes }, value) {
  if (kind === "tick") {
    const element = h("div", { class: "field tick-field" }, checkbox(label, { checked: Boolean(value) }), hint && h("p", { class: "hint" }, hint));
    const control = element.querySelector("input");
    return { element, control, read: () => control.checked, isChanged: () => control.checked !== Boolean(value) };
  }
  const [make, read] = KINDS[kind];
  const list = suggestions && h("datalist", { id: uniqueId() }, suggestions.map(([id, text]) => h("option", { value: id }, text)));
  const control = make(value, { ...attributes, list: list?.id });
  const [element, start] = [field(label, control, hint || null), control.value];
  if (list) element.append(list);
  return { element, control, read: () => (control.value.trim() ? read(control.value) : null), isChanged: () => control.value !== start };
}

/**
 * `specs` is {name: {kind, ...attributes}}. An empty field reads as null. `changes()` leaves out
 * untouched fields, so that saving neither rounds them nor undoes someone else's edit.
 */
export function inputs(specs, values = {}, look = "form-grid") {
  const entries = Object.entries(specs).filter(([, spec]) => spec).map(([name, spec]) => [name, entry(name, spec, values[name])]);
  const gather = (chosen) => Object.fromEntries(chosen.map(([name, { read }]) => [name, read()]));
  const shown = () => entries.filter(([, { element }]) => !element.hidden);
  return {
    element: h("div", { class: look }, entries.map(([, { element }]) => element)),
    controls: Object.fromEntries(entries.map(([name, { control }]) => [name, control])),
    read: () => gather(shown()),
    changes: () => gather(shown().filter(([, { isChanged }]) => isChanged())),
    /** `visible` is {name: boolean}. A hidden field is neither checked nor read. */
    show(visible) {
      for (const [name, { element, control }] of entries) if (name in visible) element.hidden = control.disabled = !visible[name];
    },
  };
}

export const withoutNulls = (values) => Object.fromEntries(Object.entries(values).filter(([, value]) => value !== null));

/** A list that grows and shrinks. `makeRow(value)` gives {element, read()}. */
export function rowsEditor(values, makeRow, addLabel) {
  const [rows, list] = [new Set(), h("div", { class: "rows" })];

  function append(value) {
    const row = makeRow(value);
    const remove = () => {
      rows.delete(row);
      line.remove();
      add.focus();
      list.dispatchEvent(new Event("input", { bubbles: true }));
    };
    const line = list.appendChild(h("div", { class: "editor-row" }, row.element, button(icon("close"), remove, "quiet", { "aria-label": t("remove") })));
    rows.add(row);
    return line;
  }

  const add = button([icon("plus"), addLabel], () => append({}).querySelector("input, select").focus(), "add-entry");
  values.forEach(append);
  return { element: h("div", { class: "stack" }, list, add), read: () => [...rows].map((row) => row.read()) };
}
