// Builds elements. Strings only ever become text nodes or attribute values.

const SVG = "http://www.w3.org/2000/svg";
const LINK_SCHEMES = ["http:", "https:", "mailto:", "tel:", "blob:"];
let lastId = 0;

export const uniqueId = () => `id-${++lastId}`;

const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "href" && !LINK_SCHEMES.includes(URL.parse(value, location.href)?.protocol)) continue;
    // The content policy forbids the style attribute, but not the style object.
    else if (name === "style") for (const entry of Object.entries(value)) element.style.setProperty(...entry);
    else if (name === "class") element.setAttribute(name, present([value]).join(" "));
    else if (typeof value === "boolean" && !name.startsWith("aria-")) element.toggleAttribute(name, value);
    else if (name !== "value") element.setAttribute(name, value);
  }
  fill(element, children);
  // After the children, because a select's value is one of its options.
  if (attributes?.value != null) element.value = attributes.value;
  return element;
}

/** h("button", {class: ["button", isMain && "primary"], onclick}, "Save"). Null and false children are dropped. */
export const h = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) => build(document.createElementNS(SVG, tag), attributes, children);

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}
