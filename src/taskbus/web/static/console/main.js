import { fill, h } from "../shared/dom.js";
import { addStrings, t } from "../shared/i18n.js";
import { signInPage } from "./pages/sign-in.js";
import { startRouter } from "./router.js";
import { api, key } from "./session.js";
import { shell } from "./shell.js";
import strings from "./strings.js";

addStrings(strings);

const root = document.getElementById("console");

try {
  // Any supervisor's route tells whether the key will do.
  if (key) await api.get("/queues", { query: { limit: 1 } });
  if (key) open();
  else fill(root, signInPage());
} catch (problem) {
  if (problem.status === undefined) throw problem;
  fill(root, signInPage(problem));
}

function open() {
  const main = h("main", { class: "page stack", tabindex: -1, "aria-busy": true }, h("p", { class: "muted" }, t("loading")));
  const frame = shell(main);
  fill(root, frame.element);
  startRouter(main, frame.markSection);
}
