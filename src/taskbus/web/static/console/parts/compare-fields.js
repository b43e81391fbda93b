// Edits `compareFields`. Fields are ticked, not typed, since a misspelt one would always agree.

import { fill, h } from "../../shared/dom.js";
import { t } from "../../shared/i18n.js";
import { simplified } from "../../shared/schema.js";
import { checkbox, inputs, translated } from "./inputs.js";

export function compareFieldsEditor(start, builder) {
  const chosen = new Set(start);
  const how = inputs(
    { compare: { kind: "select", options: translated("compare", ["all", "some", "none"]) }, otherFields: { kind: "list" } },
    { compare: start == null ? "all" : start.length ? "some" : "none" },
  );
  const boxes = h("div", { class: "row ticks", role: "group", "aria-label": t("compare.some") });
  let names = [];

  function schemaFields() {
    try {
      const schema = builder.read();
      return Object.keys(simplified(schema, schema).properties ?? {});
    } catch {
      // The schema is half typed.
      return names;
    }
  }

  function show() {
    const fields = schemaFields();
    names = [...new Set([...fields, ...(start ?? [])])];
    boxes.hidden = how.controls.compare.value !== "some";
    how.show({ otherFields: !boxes.hidden && fields.length === 0 });
    const onchange = (name) => (event) => (event.target.checked ? chosen.add(name) : chosen.delete(name));
    fill(boxes, names.map((name) => checkbox(name, { checked: chosen.has(name), onchange: onchange(name) })));
  }

  function read() {
    const { compare, otherFields } = how.read();
    if (compare !== "some") return compare === "all" ? null : [];
    const fields = [...[...chosen].filter((name) => names.includes(name)), ...(otherFields ?? [])];
    if (fields.length === 0) throw new Error(t("compare.pickOne"));
    return fields;
  }

  how.controls.compare.addEventListener("change", show);
  builder.element.addEventListener("input", show);
  show();
  return { element: h("div", { class: "stack" }, how.element, boxes), read };
}
