// English and Spanish. Each page passes its own strings.js, shaped like the one here, to addStrings.

import { toNumber } from "./json.js";
import sharedStrings from "./strings.js";

export const LANGUAGES = { en: "English", es: "Español" };
const SLOT = "taskbus.language";
const languageOf = (tag) => tag.split("-")[0];

export const language =
  [localStorage.getItem(SLOT), ...navigator.languages.map(languageOf)].find((code) => Object.hasOwn(LANGUAGES, code)) ??
  "en";

/** With the browser's region, because Mexico and Spain write numbers differently. */
export const locale =
  navigator.languages.find((tag) => languageOf(tag) === language && /^[a-z]+(-\w+)?$/i.test(tag)) ?? language;

document.documentElement.lang = language;

const strings = new Map();
const plurals = new Intl.PluralRules(locale);

export function addStrings(byLanguage) {
  for (const entry of Object.entries(byLanguage[language])) strings.set(...entry);
}

addStrings(sharedStrings);

export function setLanguage(code) {
  localStorage.setItem(SLOT, code);
  location.reload();
}

export const hasString = (key) => strings.has(key);

/** Fills in {names}. A string given as {one, other} is chosen by `count`. */
export function t(key, values = {}) {
  const entry = strings.get(key);
  if (entry === undefined) throw new Error(`No ${language} string for ${key}`);
  const text = typeof entry === "string" ? entry : (entry[plurals.select(values.count)] ?? entry.other);
  return text.replace(/{(\w+)}/g, (_, name) =>
    typeof values[name] === "number" ? formatNumber(values[name]) : values[name],
  );
}

export const formatNumber = (value, options) => toNumber(value).toLocaleString(locale, options);

export const formatDateTime = (time, options = { dateStyle: "medium", timeStyle: "short" }) =>
  new Date(time).toLocaleString(locale, options);

const UNITS = [
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
  ["second", 1],
];
const unitFor = (seconds) => UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? UNITS.at(-1);

/** "5 min" */
export function formatDuration(seconds) {
  const [unit, size] = unitFor(toNumber(seconds));
  return formatNumber(toNumber(seconds) / size, { style: "unit", unit, maximumFractionDigits: size > 60 ? 1 : 0 });
}

/** "in 5 minutes", "2 hours ago" */
export function formatRelative(time) {
  const seconds = (new Date(time) - Date.now()) / 1000;
  const [unit, size] = unitFor(seconds);
  return new Intl.RelativeTimeFormat(locale).format(Math.round(seconds / size), unit);
}
