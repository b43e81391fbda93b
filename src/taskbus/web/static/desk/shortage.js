// Says in plain words why a worker gets nothing.

import { path } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { hasString, t } from "../shared/i18n.js";

export async function explainShortage(desk, scheme, signal) {
  const { reasons, counts = {} } = await desk.api.get(path`/workers/${desk.workerId}/explain`, {
    query: { scheme },
    signal,
  });
  const sentence = (reason) => {
    const key = reason === "queue_mode" ? `why.queue_mode.${scheme}` : `why.${reason}`;
    return t(hasString(key) ? key : "why.other", { count: counts[reason] ?? 1 });
  };
  return {
    reasons,
    element: h(
      "ul",
      { class: "reasons" },
      reasons.map((reason) => h("li", null, sentence(reason))),
    ),
  };
}
