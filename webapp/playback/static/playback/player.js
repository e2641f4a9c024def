// The video and its timeline. A click on any element with `data-seek-s` seeks there, and
// `data-time-s` on #player holds the playhead. The events on #player, with their `detail`:
//   sent   landmarks-moved     those of {right, transverse, left, end} that moved; null unsets one
//   sent   stretch-marked      {start_s, end_s, kind}
//   heard  findings-changed    {findings, annotations}
//   heard  loop-changed        {start_s, end_s, time_s, isStill}, or null to stop
//   heard  landmarks-editable  true or false
import { connectControls } from "./controls.js";
import { fetchJson } from "./fetching.js";
import { clock } from "./numbers.js";
import { Screen } from "./screen.js";
import { Timeline } from "./timeline.js";
import { Track } from "./track.js";
import { Transport } from "./transport.js";

const RETRY_MS = 3000;
const NOTICES = {
  opening: () => "Opening the video…",
  waiting: () => "Preparing the video…",
  busy: () => "The server is busy, or cannot reach its storage. Trying again…",
  unreachable: () => "The server does not answer, or you are signed out. Trying again…",
  failed: ({ cause }) => `${cause} Reload the page to try again.`,
  gone: ({ cause }) => `${cause} The scores and the timeline remain.`,
};

const root = document.getElementById("player");
const notice = root.querySelector(".player-notice span");
const [firstFindings, firstAnnotations] = ["findings", "annotations"].map((name) => JSON.parse(document.getElementById(`player-${name}`).textContent));

// What the page says before the track has come waits here, in order.
const started = fetchJson(root.dataset.address).then(start, () => {
  root.classList.replace("is-opening", "has-no-video");
  notice.textContent = "The timeline could not be loaded. Reload the page to try again.";
  return new Promise(() => {});
});
root.addEventListener("findings-changed", async ({ detail }) => (await started).show(detail.findings, detail.annotations));
root.addEventListener("loop-changed", async ({ detail }) => {
  const { transport } = await started;
  if (!detail) return void (transport.endLoop() && transport.goTo(transport.row));
  if (detail.isStill || root.matches(".has-no-video")) transport.seek(detail.time_s);
  else transport.loop(detail.start_s, detail.end_s, detail.time_s);
});
root.addEventListener("landmarks-editable", async ({ detail }) => ((await started).landmarks.editable = detail));
document.addEventListener("click", async (event) => {
  const { seekS, recording } = event.target.closest("[data-seek-s]")?.dataset ?? {};
  if (!Number.isFinite(Number.parseFloat(seekS))) return;
  event.preventDefault();
  const { transport, slider } = await started;
  transport.isPlaying = false;
  transport.seek(Number(seekS), recording);
  root.scrollIntoView({ block: "nearest" });
  slider.focus({ preventScroll: true });
});

function start(curve) {
  const track = new Track(curve, firstFindings);
  const screens = makeScreens(track, curve.masks);
  const transport = new Transport(track, screens);
  const timeline = new Timeline(root, track, transport);
  timeline.show(firstFindings, firstAnnotations);
  timeline.landmarks.editable = root.dataset.editable === "true";
  connectControls(root, transport, timeline);

  const [now, whole] = root.querySelector(".player-clock").children;
  whole.textContent = `/ ${clock(track.duration)}${track.isCapsule ? " acquisition time" : ""}`;
  transport.addEventListener("move", () => {
    now.textContent = clock(transport.time, true);
    root.dataset.timeS = transport.time;
    root.classList.toggle("is-playing", transport.isPlaying);
    root.querySelector("[data-do=play]").ariaLabel = transport.isPlaying ? "Pause" : "Play";
    if (transport.isPlaying) root.dispatchEvent(new Event("timeupdate")); // watching keeps the session alive
    showState(transport);
  });
  transport.addEventListener("play", () => root.matches(".has-no-video") || reportPlaying());
  for (const { source } of screens) source.addEventListener("change", () => showState(transport));
  // What is scored comes first. The other recordings open after it, one at a time.
  const shown = transport.seek(timeline.landmarks.placed[0]?.time ?? 0);
  shown.finally(() => root.classList.remove("is-opening"));
  screens.reduce((before, { source }) => before.then(() => source.open()), shown);
  return timeline;
}

/** For the audit trail. The server cannot tell playing from the fetching of a still frame. */
function reportPlaying() {
  const options = { method: "POST", headers: { "X-CSRFToken": root.dataset.token }, keepalive: true };
  fetch(`${root.dataset.address}playing`, options).catch(() => setTimeout(reportPlaying, RETRY_MS));
}

function makeScreens(track, maskLayout) {
  const screens = [];
  track.lanes.forEach((lane, camera) => {
    lane.forEach((recording, part) => {
      const element = root.querySelector("template").content.firstElementChild.cloneNode(true);
      root.querySelector(".player-stage").append(element);
      const names = [track.lanes.length > 1 && `Camera ${camera + 1}`, lane.length > 1 && `Video ${part + 1} of ${lane.length}`];
      const address = `${root.dataset.address}${recording.position}/`;
      const name = names.filter(Boolean).join(" · ");
      screens[recording.position] = new Screen(element, { track, recording, address, maskLayout, name });
    });
  });
  return screens;
}

function showState(transport) {
  const source = transport.onShow.map((screen) => screen.source).find((each) => !each.isReady);
  const text = source ? NOTICES[source.state](source) : "";
  if (notice.textContent !== text) notice.textContent = text;
  root.classList.toggle("has-no-video", source?.state === "gone");
}
