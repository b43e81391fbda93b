// Each string is written as [English, Spanish], so that neither language can fall behind.

import common from "./strings/common.js";
import fields from "./strings/fields.js";
import files from "./strings/files.js";
import setup from "./strings/setup.js";
import work from "./strings/work.js";

const pairs = Object.entries({ ...common, ...fields, ...files, ...setup, ...work });

// "one|other" holds both forms of a string that has a count.
const withPlural = (text) => (text.includes("|") ? { one: text.split("|")[0], other: text.split("|")[1] } : text);
const column = (index) => Object.fromEntries(pairs.map(([key, texts]) => [key, withPlural(texts[index])]));

export default { en: column(0), es: column(1) };
