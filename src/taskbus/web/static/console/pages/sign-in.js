import { h } from "../../shared/dom.js";
import { t } from "../../shared/i18n.js";
import { keepSecret } from "../../shared/secret.js";
import { field, languageSwitch, notice } from "../../shared/widgets.js";

const REFUSALS = { 401: "signIn.refused", 403: "signIn.tooSmall" };

export function signInPage(problem) {
  // A header can carry only printable ASCII.
  const key = h("input", { type: "password", required: true, autofocus: true, autocomplete: "current-password", pattern: "\\s*[!-~]+\\s*" });
  const onsubmit = (event) => {
    event.preventDefault();
    keepSecret("key", key.value.trim());
    location.reload();
  };
  const refusal = problem && (REFUSALS[problem.status] ? t(REFUSALS[problem.status]) : problem.message);
  return h(
    "main",
    { class: "sign-in stack" },
    h("div", { class: "row spread" }, h("span", { class: "brand" }, "Taskbus"), languageSwitch()),
    h(
      "form",
      { class: "card stack", onsubmit },
      h("h1", null, t("signIn.title")),
      refusal && h("div", { role: "alert" }, notice(refusal, "bad")),
      field(t("signIn.key"), key, t("signIn.hint")),
      h("button", { class: "button primary" }, t("signIn.submit")),
    ),
    h("p", { class: "hint" }, t("signIn.workers")),
  );
}
