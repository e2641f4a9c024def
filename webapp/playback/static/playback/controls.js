// The buttons and the keys. Keys work only while the focus is in the player.
import { clamp } from "./numbers.js";

const KEYS = {
  " ": "play", k: "play", arrowleft: "back", arrowright: "forward", arrowdown: "back", arrowup: "forward",
  ",": "videoBack", ".": "videoForward", pagedown: "skipBack", pageup: "skipForward", home: "first", end: "last",
  "[": "slower", "]": "faster", m: "mask", f: "fullScreen",
  "+": "zoomIn", "=": "zoomIn", "-": "zoomOut", 0: "fit", r: "right", t: "transverse", l: "left",
  e: "finish", s: "mark", escape: "cancelMark",
};
const LONG_STEP = 25;
const MASK_CHOICE = "clearlumen.mask";

export function connectControls(root, transport, timeline) {
  const speed = root.querySelector("[aria-label=Speed]");
  const mask = root.querySelector(".player-mask input");
  const { view, landmarks, marks } = timeline;
  const shiftSpeed = (by) => {
    speed.selectedIndex = clamp(speed.selectedIndex + by, 0, speed.length - 1);
    transport.setSpeed(Number(speed.value));
  };
  const actions = {
    play: () => transport.toggle(),
    back: ({ shiftKey }) => transport.step(shiftKey ? -LONG_STEP : -1),
    forward: ({ shiftKey }) => transport.step(shiftKey ? LONG_STEP : 1),
    videoBack: () => transport.stepVideo(-1),
    videoForward: () => transport.stepVideo(1),
    skipBack: () => transport.skip(-view.span / 10),
    skipForward: () => transport.skip(view.span / 10),
    first: () => transport.seek(0),
    last: () => transport.seek(transport.track.duration),
    slower: () => shiftSpeed(-1),
    faster: () => shiftSpeed(1),
    mask: () => mask?.click(),
    fullScreen: () => (document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen()),
    zoomIn: () => timeline.zoom(2),
    zoomOut: () => timeline.zoom(0.5),
    fit: () => view.set(0, view.duration),
    finish: () => landmarks.placeEnd(transport.time),
    mark: () => landmarks.isEditable && marks.mark(transport.time),
    cancelMark: () => marks.cancel(),
  };
  for (const { name } of landmarks.all) actions[name] = () => landmarks.place(name, transport.time);

  root.addEventListener("click", (event) => {
    const name = event.target.closest(".player-screen") ? "play" : event.target.closest("[data-do]")?.dataset.do;
    actions[name]?.(event);
  });
  root.addEventListener("keydown", (event) => {
    const action = actions[KEYS[event.key.toLowerCase()]];
    const isChord = event.metaKey || ((event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph"));
    if (event.key === "Escape" && marks.begunAt === undefined) return; // it closes the list of keys
    if (!action || isChord || event.defaultPrevented || belongsToControl(event)) return;
    event.preventDefault();
    event.stopPropagation();
    action(event);
  });

  speed.addEventListener("change", () => shiftSpeed(0));
  shiftSpeed(0);
  if (!mask) return;
  const applyMask = () => transport.screens.forEach((screen) => screen.setMasked(mask.checked));
  mask.checked = localStorage.getItem(MASK_CHOICE) !== "off";
  mask.addEventListener("change", () => {
    localStorage.setItem(MASK_CHOICE, mask.checked ? "on" : "off");
    applyMask();
  });
  applyMask();
}

function belongsToControl({ key, target }) {
  if (key === " ") return target.matches("button, input, select");
  return key.length > 1 && target.matches("select, [type=range]");
}
