// Running what a person asked for, and telling them how it went.

import { h } from "../../shared/dom.js";
import { hasString, t } from "../../shared/i18n.js";
import { openDialog, toast } from "../../shared/widgets.js";
import { reload } from "../address.js";

export const reasonText = (reason) => (hasString(`reason.${reason}`) ? t(`reason.${reason}`) : reason);

export function problemText(problem) {
  if (problem.status === 403) return t("needsAdmin");
  return problem.reasons?.length ? problem.reasons.map(reasonText).join(". ") : problem.message;
}

/** A listener that ignores a second click while the first is at work, and reports a refusal. */
export function onClick(action, report = (text) => toast(text, "bad")) {
  let isBusy = false;
  return async (event) => {
    event?.preventDefault();
    if (isBusy) return;
    isBusy = true;
    try {
      await action();
    } catch (error) {
      if (error.name !== "AbortError") report(problemText(error));
    } finally {
      isBusy = false;
    }
  };
}

export function finished(text = t("saved")) {
  toast(text);
  reload();
}

/** Asks in a dialog, which stays open if `act` is refused. Then loads the page again, or calls `after`. */
export async function ask({ title, text, body, confirm = title, isDestructive, act, after = finished, wide }) {
  const onConfirm = async () => {
    try {
      return await act();
    } catch (error) {
      throw new Error(problemText(error));
    }
  };
  const look = isDestructive ? "danger" : "primary";
  if (await openDialog({ title, body: [text && h("p", null, text), body], confirm, onConfirm, look, wide })) after();
}

export function actionForm(attributes, action, ...children) {
  const error = h("p", { class: "error", role: "alert", tabindex: -1 });
  const report = (text) => {
    error.textContent = text;
    error.focus();
  };
  const submit = () => {
    error.textContent = "";
    return action();
  };
  return h("form", { class: "stack", ...attributes, onsubmit: onClick(submit, report) }, children.slice(0, -1), error, children.at(-1));
}
