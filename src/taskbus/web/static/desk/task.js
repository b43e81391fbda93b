// One task: the package beside the form, and the ways to end it.

import { path, Problem } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { formatDuration, t } from "../shared/i18n.js";
import { packageView, summaryText } from "../shared/package-view.js";
import { schemaForm } from "../shared/schema-form.js";
import { badge, button, field, icon, notice, openDialog, toast } from "../shared/widgets.js";
import { keepLease } from "./lease.js";
import { advanceOnEnter, keyCap, shortcutButton, submitButton } from "./shortcuts.js";
import { draftOf } from "./storage.js";

const REASON_LENGTH = 500;

/** The countdown and the notices that follow the lease. */
function leaseDisplay(onLeave) {
  const time = h("span");
  const clock = h("span", { role: "timer", title: t("lease.explained") }, icon("clock"), time);
  const notices = h("div", { class: "notices", role: "alert" });
  let shown;
  function update({ state, secondsLeft, preassignedWaiting }) {
    clock.className = `badge lease ${state === "held" ? "" : "warn"}`;
    const isOver = state === "ended" || state === "taken";
    time.textContent = isOver ? t("lease.over") : t("lease.left", { time: formatDuration(secondsLeft) });
    if (shown === (shown = `${state} ${preassignedWaiting}`)) return;
    fill(
      notices,
      state === "ending" && notice(t("lease.ending"), "warn"),
      isOver &&
        notice(
          state === "ended" ? t("lease.ended") : t("lease.taken"),
          "warn",
          shortcutButton(t("lease.leave"), "N", onLeave, "small"),
        ),
      preassignedWaiting && notice(t("task.preassignedWaiting"), "info"),
    );
  }
  return { clock, notices, update };
}

function askReason({ title, explanation, confirm, look, isRequired }) {
  const input = h("input", {
    type: "text",
    required: isRequired,
    pattern: ".*\\S.*",
    maxlength: REASON_LENGTH,
    autocomplete: "off",
  });
  const body = [
    h("p", { class: "muted" }, explanation),
    field(isRequired ? t("task.reason") : t("task.reasonOptional"), input),
  ];
  return openDialog({ title, body, confirm, look }).then(
    (isConfirmed) => isConfirmed && { reason: input.value.trim() || undefined },
  );
}

/** `remembered` is the schema that came with the assignment before a reload. */
export async function taskScreen(desk, signal, assignment, remembered) {
  const route = (verb) => path`/assignments/${assignment.assignmentId}/${verb}`;
  let resultSchema;
  try {
    ({ resultSchema } = remembered ?? (await desk.api.get(route("form"), { signal })));
  } catch (error) {
    if (error.code === "assignment_ended") return desk.findWork();
    throw error;
  }
  desk.memory.set("task", { assignment, resultSchema });

  const draft = draftOf(desk.owner, assignment);
  const form = schemaForm(resultSchema, draft.load());
  const saved = h("span", { class: "muted small" }, draft.load() !== undefined && t("task.draftRestored"));
  form.element.addEventListener("input", () =>
    fill(saved, draft.save(form.draft()) ? t("task.draftSaved") : t("task.draftNotSaved")),
  );

  function setBusy(isBusy) {
    desk.setBusy(isBusy);
    form.element.inert = isBusy;
    for (const action of actions.children) action.setAttribute("aria-disabled", isBusy);
  }

  function leave(next) {
    desk.memory.set("task", null);
    desk.findWork(next);
  }

  /** Waits out a dropped connection: the same request goes again until it is answered. */
  async function end(verb, body, doneText) {
    setBusy(true);
    try {
      const { next } = await desk.api.post(route(verb), body, { signal });
      draft.discard();
      if (verb === "complete") desk.countDone();
      toast(doneText);
      leave(next);
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof Problem)) throw error;
      if (error.code === "assignment_ended" || error.code === "not_found") {
        toast(verb === "complete" ? t("task.tooLate") : t("task.noLongerYours"), "warn");
        return leave();
      }
      setBusy(false);
      if (verb === "complete") form.showProblem(error);
      else toast(error.detail, "bad");
    }
  }

  function submit(event) {
    // The second half of a double click may land on the next task's button.
    if (desk.isBusy || event.detail > 1) return;
    const result = form.read();
    if (result !== undefined) end("complete", { result, next: desk.wantsNext() }, t("task.submitted"));
  }

  async function skip() {
    if (desk.isBusy) return;
    const answer = await askReason({
      title: t("skip.title"),
      explanation: t("skip.explained"),
      confirm: t("task.skip"),
    });
    if (answer) end("release", { ...answer, ban: true }, t("skip.done"));
  }

  async function fail() {
    if (desk.isBusy) return;
    const answer = await askReason({
      title: t("fail.title"),
      explanation: t("fail.explained"),
      confirm: t("fail.confirm"),
      look: "danger",
      isRequired: true,
    });
    if (answer) end("fail", answer, t("fail.done"));
  }

  const actions = h(
    "div",
    { class: "actions" },
    submitButton(t("task.submit"), submit),
    shortcutButton(t("task.skip"), "S", skip),
    shortcutButton(t("task.fail"), "X", fail),
  );
  advanceOnEnter(form.element, actions.firstChild);
  const lease = leaseDisplay(() => desk.isBusy || leave());
  const title = summaryText(assignment.summary) || assignment.taskId;
  const content = assignment.workPackage ?? assignment.summary;
  const answerCard = h(
    "section",
    { class: "card flush answer", "aria-labelledby": "answer-title" },
    h("div", { class: "card-head" }, h("h2", { id: "answer-title" }, t("task.answer")), saved),
    h("div", { class: "card-body" }, form.element),
    h(
      "div",
      { class: "card-foot" },
      actions,
      h("p", { class: "hint keys" }, keyCap("↵"), t("keys.enter"), keyCap("Esc"), t("keys.escape")),
    ),
  );

  desk.show(
    title,
    h(
      "div",
      { class: "task-head" },
      h("h1", { tabindex: -1, title }, title),
      h(
        "p",
        { class: "row muted small" },
        badge(assignment.queue, "info"),
        title !== assignment.taskId && assignment.taskId,
        lease.clock,
      ),
    ),
    h(
      "div",
      { class: "workbench" },
      h(
        "section",
        { class: "card flush", "aria-labelledby": "package-title" },
        h(
          "div",
          { class: "card-head" },
          h("h2", { id: "package-title" }, t("task.package")),
          button(t("task.toAnswer"), () => answerCard.scrollIntoView(), "small to-answer"),
        ),
        h(
          "div",
          { class: "card-body" },
          content == null ? h("p", { class: "muted" }, t("task.noPackage")) : packageView(content),
        ),
      ),
      answerCard,
    ),
    lease.notices,
  );
  // On a phone, the keyboard would cover the package before it is read.
  if (matchMedia("(pointer: fine)").matches) form.focus();
  keepLease(desk.api, assignment, { signal, onChange: lease.update, renewNow: Boolean(remembered) });
}
