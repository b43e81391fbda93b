// Compares answers as the server does: numbers by value, and text ignoring outer spaces and composition.

import { h } from "../../shared/dom.js";
import { isNumber, isObject } from "../../shared/json.js";

/** As digits and a power of ten, because doubles cannot tell long numbers apart. */
function exactValue(number) {
  const [, sign, whole, fraction = "", exponent = "0"] = /^(-?)(\d+)(?:\.(\d+))?(?:e([+-]?\d+))?$/i.exec(JSON.stringify(number));
  const digits = (whole + fraction).replace(/^0+/, "");
  const significant = digits.slice(0, [...digits].findLastIndex((digit) => digit !== "0") + 1);
  return significant ? `${sign}${significant}e${BigInt(exponent) + BigInt(digits.length - significant.length - fraction.length)}` : "0";
}

/** Equal for values that count as the same; undefined for a field that was left out. */
export function comparable(value) {
  if (isNumber(value)) return exactValue(value);
  if (Array.isArray(value)) return `[${value.map(comparable)}]`;
  if (isObject(value)) return `{${Object.keys(value).sort().map((key) => `${JSON.stringify(key)}:${comparable(value[key])}`)}}`;
  return JSON.stringify(typeof value === "string" ? value.trim().normalize() : value);
}

function sharedStart(lists) {
  const length = lists[0].findIndex((item, index) => lists.some((list) => list[index] !== item));
  return length < 0 ? lists[0].length : length;
}

/** Each text, with a mark around what lies between the start and the end that they all share. */
export function marked(texts) {
  const lists = texts.map((text) => [...text]);
  const start = sharedStart(lists);
  const end = sharedStart(lists.map((list) => list.slice(start).reverse()));
  return lists.map((list) => {
    const [before, middle, after] = [list.slice(0, start), list.slice(start, list.length - end), list.slice(list.length - end)].map((part) => part.join(""));
    return [before, middle && h("mark", null, middle), after];
  });
}
