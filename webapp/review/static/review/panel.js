// The signing panel: its fields, the player's landmarks, and the keys.

import { clock } from "../playback/numbers.js";
import { Draft } from "./draft.js";

const SIGNING_PAUSE_MS = 1500;

const form = document.getElementById("panel");
const player = document.getElementById("player");
const starts = Object.fromEntries(["right", "transverse", "left"].map((name) => [name, form.elements[`start_${name}`]]));
const tell = (name, detail) => player.dispatchEvent(new CustomEvent(name, { detail }));

const draft = new Draft(form, (findings) => {
  form.classList.toggle("located", Boolean(findings.segments));
  requireReasons();
  tell("findings-changed", findings);
});

function requireReasons() {
  for (const input of form.querySelectorAll(".reason input, [name=amendment_reason]")) {
    input.required = input.offsetParent !== null;
  }
}

function setLandmarks(timeOf) {
  for (const input of Object.values(starts)) input.value = timeOf(input);
  draft.save();
  starts.right.focus();
}

player.addEventListener("landmarks-moved", ({ detail }) => {
  for (const [name, input] of Object.entries(starts)) input.value = clock(detail[name], true);
  draft.changing();
});
document.getElementById("confirm-landmarks")?.addEventListener("click", () => {
  setLandmarks((input) => input.value || input.placeholder);
});
document.getElementById("reset-landmarks").addEventListener("click", () => setLandmarks(() => ""));

form.addEventListener("change", ({ target }) => {
  requireReasons();
  // Arrow keys pass over the scores in between, and those need no entry in the audit trail.
  if (target.type === "radio") draft.changing();
  else if (target.name !== "amendment_reason") draft.save();
});
form.addEventListener("outdated", () => tell("landmarks-editable", false));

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
  const isCurrent = await draft.finish();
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

requireReasons();
