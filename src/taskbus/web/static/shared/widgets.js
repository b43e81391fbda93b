// Small parts that both pages use.

import { h, svg, uniqueId } from "./dom.js";
import { LANGUAGES, language, setLanguage, t } from "./i18n.js";

const CIRCLE = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z";
const ICONS = {
  alert: `${CIRCLE}M12 8v5m0 3v.01`,
  check: "m5 12.5 4.5 4.5L19 7.5",
  clock: `${CIRCLE}M12 7v5l3 2`,
  close: "m6 6 12 12M18 6 6 18",
  inbox: "m3 13 3-8h12l3 8v6H3zm0 0h5l1 3h6l1-3h5",
  lock: "M5 11h14v9H5zm3 0V8a4 4 0 0 1 8 0v3",
  pause: "M9 5v14m6-14v14",
  plus: "M12 5v14m-7-7h14",
};

export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: ICONS[name] }));

/** `look` is any of "primary", "danger", "quiet" and "small". */
export const button = (label, onclick, look = "", attributes = {}) =>
  h("button", { type: "button", class: ["button", look], onclick, ...attributes }, label);

/** `tone` is "info", "good", "warn" or "bad", here and in notices and toasts. */
export const badge = (text, tone) => h("span", { class: ["badge", tone] }, text);

export const notice = (text, tone, ...actions) =>
  h(
    "div",
    { class: ["notice", tone] },
    icon(tone === "good" ? "check" : "alert"),
    h("span", { class: "grow" }, text),
    actions,
  );

export function field(label, control, hint) {
  control.id ||= uniqueId();
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return h(
    "div",
    { class: "field" },
    h("label", { for: control.id }, label),
    control,
    hint && h("p", { class: "hint", id: `${control.id}-hint` }, hint),
  );
}

export function languageSwitch() {
  const other = Object.keys(LANGUAGES).find((code) => code !== language);
  return button(LANGUAGES[other], () => setLanguage(other), "quiet small", { lang: other });
}

// Screen readers announce only changes to a region that was already there.
const toasts = document.body.appendChild(h("div", { class: "toasts", role: "status" }));

export function toast(text, tone = "good") {
  const element = toasts.appendChild(notice(text, tone));
  if (toasts.children.length > 3) toasts.firstChild.remove();
  setTimeout(() => element.remove(), tone === "good" ? 2500 : 9000);
}

/**
 * A modal form. Resolves to true once confirmed, or false. `onConfirm` may be async; the dialog
 * stays open if it gives false, or throws, and then shows why. With no `confirm` label it only informs.
 */
export function openDialog({ title, body, confirm, onConfirm, look = "primary", wide = false }) {
  const titleId = uniqueId();
  const error = h("p", { class: "error", role: "alert" });
  let isBusy = false;

  async function onsubmit(event) {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    error.textContent = "";
    try {
      if ((await onConfirm?.()) !== false) dialog.close("confirmed");
    } catch (fault) {
      error.textContent = fault.message;
    }
    isBusy = false;
  }

  const actions = h(
    "div",
    { class: "row dialog-actions" },
    button(confirm ? t("ui.cancel") : t("ui.close"), () => dialog.close()),
    confirm && h("button", { class: ["button", look] }, confirm),
  );
  const form = h("form", { class: "stack", onsubmit }, h("h2", { id: titleId }, title), body, error, actions);
  const dialog = document.body.appendChild(h("dialog", { class: wide && "wide", "aria-labelledby": titleId }, form));
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "confirmed");
    });
  });
}
