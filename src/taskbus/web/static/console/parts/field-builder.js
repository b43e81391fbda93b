// Edits a queue's `resultSchema` as a list of fields, or as JSON when it says more than a list can.

import { fill, h } from "../../shared/dom.js";
import { t } from "../../shared/i18n.js";
import { isObject } from "../../shared/json.js";
import { schemaForm } from "../../shared/schema-form.js";
import { button, openDialog } from "../../shared/widgets.js";
import { onClick } from "./actions.js";
import { inputs, rowsEditor, translated } from "./inputs.js";

const TYPES = {
  text: { type: "string" },
  longText: { type: "string", format: "textarea" },
  number: { type: "number" },
  integer: { type: "integer" },
  date: { type: "string", format: "date" },
  boolean: { type: "boolean" },
  choice: { type: "string" },
};

function typeOf(rules) {
  if (!isObject(rules)) return undefined;
  if (rules.enum) return rules.enum.every((value) => typeof value === "string" && /^[^,\s]([^,]*[^,\s])?$/.test(value)) ? "choice" : undefined;
  return Object.keys(TYPES).find((name) => TYPES[name].type === rules.type && TYPES[name].format === rules.format);
}

const fitsList = (schema) =>
  schema == null ||
  (isObject(schema.properties) && Object.values(schema.properties).every(typeOf) && (schema.required ?? []).every((key) => Object.hasOwn(schema.properties, key)));

function fieldRow({ key, rules = {}, isRequired = true }) {
  const row = inputs(
    {
      fieldName: { required: true },
      fieldType: { kind: "select", options: translated("type", Object.keys(TYPES)) },
      fieldLabel: {},
      isRequired: { kind: "tick" },
      choices: { kind: "list", required: true, placeholder: "A, B, C" },
    },
    { fieldName: key, fieldType: typeOf(rules), fieldLabel: rules.title, choices: rules.enum, isRequired },
    "row-grid",
  );
  const showChoices = () => row.show({ choices: row.controls.fieldType.value === "choice" });
  row.controls.fieldType.addEventListener("change", showChoices);
  showChoices();

  function read() {
    const { fieldName, fieldType, fieldLabel, choices, isRequired } = row.read();
    // Rules that the list does not show, such as a minimum, stay as long as the type does.
    const kept = fieldType === typeOf(rules) ? rules : { ...TYPES[fieldType], description: rules.description };
    return { key: fieldName === key ? key : fieldName?.trim(), isRequired, rules: { ...kept, title: fieldLabel ?? undefined, enum: choices ?? undefined } };
  }
  return { element: row.element, read };
}

function listEditor(schema) {
  const fields = Object.entries(schema?.properties ?? {}).map(([key, rules]) => ({ key, rules, isRequired: schema.required?.includes(key) ?? false }));
  const rows = rowsEditor(fields, fieldRow, t("builder.add"));
  function read() {
    const named = rows.read().filter(({ key }) => key != null);
    const repeated = named.find(({ key }, index) => named.findIndex((other) => other.key === key) < index);
    if (repeated) throw new Error(t("builder.repeated", { name: repeated.key }));
    if (named.length === 0) return null;
    const properties = Object.fromEntries(named.map(({ key, rules }) => [key, rules]));
    return { type: "object", ...schema, properties, required: named.filter((each) => each.isRequired).map(({ key }) => key) };
  }
  return { element: rows.element, read, isList: true };
}

function jsonEditor(resultSchema) {
  const field = inputs({ resultSchema: { kind: "json" } }, { resultSchema }, "stack");
  return { element: field.element, read: () => field.read().resultSchema };
}

/** `read()` gives the schema or null, and throws if what was entered makes none. */
export function fieldBuilder(start) {
  const body = h("div");
  let editor;

  function use(chosen) {
    editor = chosen;
    fill(body, editor.element);
    mode.textContent = t(editor.isList ? "builder.asJson" : "builder.asList");
  }

  function switchMode() {
    const schema = editor.read();
    if (!editor.isList && !fitsList(schema)) throw new Error(t("builder.tooRich"));
    use(editor.isList ? jsonEditor(schema) : listEditor(schema));
  }

  const mode = button("", onClick(switchMode), "quiet small");
  const preview = button(t("builder.preview"), onClick(() => void openDialog({ title: t("builder.previewTitle"), body: schemaForm(editor.read()).element })), "small");
  use(fitsList(start) ? listEditor(start) : jsonEditor(start));
  return { element: body, actions: [mode, preview], read: () => editor.read() };
}
