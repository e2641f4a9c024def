// The signing panel: its fields, the player's landmarks, and the keys.

import "../playback/player.js"; // it must be listening before the first question's loop is asked for
import { clock } from "../playback/numbers.js";
import { Draft } from "./draft.js";
import { enter, removeItem } from "./fields.js";
import { Questions } from "./questions.js";

const SIGNING_PAUSE_MS = 1500;

const form = document.getElementById("panel");
const player = document.getElementById("player");
const { start_right: right, start_transverse: transverse, start_left: left, end } = form.elements;
const times = { right, transverse, left, end };
const tell = (name, detail) => player.dispatchEvent(new CustomEvent(name, { detail }));

const draft = new Draft(form, ({ findings, annotations, parts }) => {
  for (const part of form.querySelectorAll("[data-part]")) part.hidden = !parts.includes(part.dataset.part);
  for (const [name, input] of Object.entries({ right, transverse, left })) {
    const start = findings.segments?.[name].start_s ?? null;
    input.placeholder = start === null ? "" : clock(start, true);
  }
  requireWhatShows();
  tell("findings-changed", { findings, annotations });
  questions.update();
});
const questions = new Questions(form, player, () => draft.save());

function requireWhatShows() {
  for (const input of form.querySelectorAll(".reason input, [name=amendment_reason], [name=incomplete_cause], [name=gaps_acknowledged]")) {
    input.required = input.offsetParent !== null;
  }
}

/** Once one flexure is given, the other counts as given too, and so it shows. */
function fixFlexures() {
  for (const input of [transverse, left]) input.value ||= input.placeholder;
}

player.addEventListener("landmarks-moved", ({ detail }) => {
  if (detail.transverse || detail.left) fixFlexures();
  for (const [name, time] of Object.entries(detail)) times[name].value = time === null ? "" : clock(time, true);
  draft.changing();
});
player.addEventListener("stretch-marked", ({ detail }) => {
  enter(form, "marks", detail);
  draft.save();
});

form.addEventListener("click", ({ target }) => {
  const { id, dataset } = target.closest("button[type=button]") ?? {};
  if (id === "confirm-flexures") fixFlexures();
  else if (id === "reset-landmarks") for (const input of Object.values(times)) input.value = "";
  else if (dataset?.remove) removeItem(form, dataset.remove, JSON.parse(dataset.stretch));
  else return;
  form.focus({ preventScroll: true }); // the button is about to go
  draft.save();
});
form.addEventListener("input", ({ target }) => target.type === "text" && draft.typing());
form.addEventListener("change", ({ target }) => {
  requireWhatShows();
  // Arrow keys pass over the scores in between, and those need no entry in the audit trail.
  if (target.type === "radio") draft.changing();
  else draft.save();
});
form.addEventListener("outdated", () => {
  tell("landmarks-editable", false);
  questions.stop();
});
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  // On a link Ctrl+Enter opens a tab, and a dialog or the full screen hides what would be signed.
  if (event.target.matches("a") || document.querySelector(":modal, :fullscreen")) return;
  if (event.ctrlKey || event.metaKey) {
    event.preventDefault();
    // A key that is still held from the last study must not sign this one.
    if (!event.repeat) form.elements.next.click();
  } else if (event.target.matches("#panel input")) {
    event.preventDefault(); // Enter in a field would sign
    draft.save();
  }
});

let leaving = "no";
form.addEventListener("submit", async (event) => {
  if (leaving === "now") {
    leaving = "under way";
    return;
  }
  event.preventDefault();
  if (leaving !== "no") return;
  leaving = "soon";
  // What was on the screen at the click, even if an answer arrives while we wait.
  const seen = form.elements.seen.value;
  const isCurrent = await (event.submitter?.id === "discard" ? draft.abandon() : draft.flush());
  await new Promise((resume) => setTimeout(resume)); // no form submits within its own submit event
  form.elements.seen.value = seen;
  leaving = "now";
  if (isCurrent) form.requestSubmit(event.submitter);
  if (leaving === "now") leaving = "no";
});

// After "Sign and open next" the buttons come disabled, or an impatient second press would sign this study.
setTimeout(() => {
  if (!draft.isOutdated) for (const button of form.querySelectorAll(":disabled")) button.disabled = false;
}, SIGNING_PAUSE_MS);

requireWhatShows();
