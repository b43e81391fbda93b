import { fill, h } from "../shared/dom.js";
import { addStrings, t } from "../shared/i18n.js";
import { signInPage } from "./pages/sign-in.js";
import { startRouter } from "./router.js";
import { api, key } from "./session.js";
import { shell } from "./shell.js";
import strings from "./strings.js";

addStrings(strings);

const root = document.getElementById("console");

// Without it, numbers could not be kept exact.
if (!JSON.rawJSON) fill(root, h("main", { class: "empty" }, h("h1", null, t("oldBrowser"))));
else if (!key) fill(root, signInPage());
// Any supervisor's route tells whether the key will do.
else api.get("/queues", { query: { limit: 1 } }).then(open, (problem) => fill(root, signInPage(problem)));

function open() {
  const main = h("main", { class: "page stack", tabindex: -1, "aria-busy": true }, h("p", { class: "muted" }, t("loading")));
  const frame = shell(main);
  fill(root, frame.element);
  startRouter(main, frame.markSection);
}
