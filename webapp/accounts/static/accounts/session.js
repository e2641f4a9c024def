// Tell the server that the user is at work, warn before the session ends, and then clear the screen.
// The server keeps the time, so all tabs agree.
const WARNING_MS = 60_000;
const ASK_EVERY_MS = 30_000;
const ASK_NEAR_THE_END_MS = 3000;
const PATIENCE_MS = 10_000;
const SIGNS_OF_LIFE = ["pointerdown", "pointermove", "keydown", "wheel", "input", "timeupdate"];
const WORDS = {
  idle: ["Are you still there?", "To protect patients' data, you will be signed out soon.", "Stay signed in"],
  final: ["Your session is about to end", "It has lasted as long as one may. Finish what you are doing, then sign in again.", "Go on"],
  over: ["Your session has run out", "This page stays hidden until the server answers.", ""],
};

const dialog = document.getElementById("session");
const button = dialog.querySelector("button");
const clock = document.getElementById("session-clock");
const first = JSON.parse(document.getElementById("session-standing").textContent);
let endsAt, isFinal;
let askedAt = Date.now();
let [wasActive, isAsking, isLeaving, knowsOfTheEnd] = [false, false, false, false];

function adopt(standing) {
  endsAt = Date.now() + 1000 * standing.secondsLeft;
  isFinal = standing.isFinal;
}

function leave(address) {
  isLeaving = true;
  document.body.hidden = true; // a page with unsaved work may hold up the navigation
  location.replace(address);
}

async function ask() {
  const here = location.pathname + location.search;
  const method = wasActive ? "POST" : "GET";
  [isAsking, wasActive, askedAt] = [true, false, Date.now()];
  try {
    const headers = { "X-CSRFToken": dialog.dataset.token };
    const response = await fetch(dialog.dataset.address, { method, headers, signal: AbortSignal.timeout(PATIENCE_MS) });
    if (response.status === 403) return leave(here); // there has been a new sign-in in another tab
    const standing = await response.json();
    if (standing.user === first.user) adopt(standing);
    else if (standing.user) leave(here);
    else if (response.ok) leave(`${document.body.dataset.signIn}?ended&next=${encodeURIComponent(here)}`);
  } catch {
    // While the server is away, the last known end stands.
  } finally {
    isAsking = false;
  }
}

function show() {
  const left = endsAt - Date.now();
  const state = left <= 0 ? "over" : isFinal ? "final" : "idle";
  document.body.classList.toggle("is-covered", state === "over");
  if (left > WARNING_MS || (state === "final" && knowsOfTheEnd)) return dialog.close();
  [dialog.querySelector("h2"), dialog.querySelector("p"), button].forEach((element, index) => {
    if (element.textContent !== WORDS[state][index]) element.textContent = WORDS[state][index];
  });
  clock.textContent = `Seconds left: ${Math.ceil(left / 1000)}`;
  if (!dialog.open) dialog.showModal();
}

// It asks before it warns: the user may be at work in another tab.
async function tick({ now = false } = {}) {
  const left = endsAt - Date.now();
  const pause = left > WARNING_MS ? ASK_EVERY_MS : ASK_NEAR_THE_END_MS;
  if (left <= 0 || dialog.open) show();
  if (isAsking || isLeaving) return;
  if (now || Date.now() - askedAt >= pause) await ask();
  show();
}

function stay(event) {
  event.preventDefault();
  [wasActive, knowsOfTheEnd] = [true, isFinal];
  tick({ now: true });
}

for (const name of SIGNS_OF_LIFE) {
  const note = () => (wasActive ||= !dialog.open && !document.hidden);
  addEventListener(name, note, { capture: true, passive: true });
}
button.addEventListener("click", stay);
dialog.addEventListener("cancel", stay);
dialog.addEventListener("keydown", (event) => event.stopPropagation()); // no shortcut acts behind it
document.addEventListener("visibilitychange", () => tick({ now: !document.hidden }));
adopt(first);
setInterval(tick, 1000);
