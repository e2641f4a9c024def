// One key for each answer. The next item shows at once, and answers are saved in order behind it.
import { enlarge, framed, load, unload } from "./media.js";

const RUNNING_LOW = 5;
const CLIPS_AHEAD = 2;
const MOST_BROKEN = 20; // then the fault is not in the items
const POLL_MS = 1500;
const DOUBLE_PRESS_MS = 300; // too short to have judged the next item

const byId = (id) => document.getElementById(id);
const bench = byId("bench");
const choices = [...bench.querySelectorAll(".choices button")];
const waiting = [];
const answered = []; // what undo takes back, the last first
const broken = [];
let shown = null; // the item that can be answered: only one that is on the screen
let [isFetching, isExhausted, isWithColleagues, unsaved] = [false, false, false, 0];
let lastPress = {};
let requests = Promise.resolve();

function post(address, fields, headers = {}) {
  const sent = requests.then(async () => {
    const response = await fetch(address, {
      method: "POST",
      body: new URLSearchParams(fields),
      headers: { "X-CSRFToken": bench.dataset.token, ...headers },
    }).catch(() => Promise.reject(new Error("The server cannot be reached.")));
    if (response.redirected) throw new Error("You are signed out. Reload the page.");
    const reply = await response.json().catch(() => ({}));
    if (!response.ok) {
      const cause = reply.error ?? `The server answered ${response.status}. Reload the page.`;
      throw new Error(cause);
    }
    byId("progress").textContent = reply.progress;
    return reply;
  });
  requests = sent.catch(() => {});
  return sent;
}

function report(problem) {
  Object.assign(byId("problem"), { textContent: problem, hidden: !problem });
}

async function fetchMore() {
  if (isFetching || isExhausted || waiting.length >= RUNNING_LOW) return;
  if (broken.length >= MOST_BROKEN) return;
  isFetching = true;
  const inHand = () => [...waiting, ...broken].map((item) => item.id);
  let pause = POLL_MS;
  try {
    const fields = { held: inHand().join() };
    const { items, preparing, withColleagues } = await post(bench.dataset.queue, fields, { "X-Background": "1" });
    const known = new Set([...inHand(), ...answered.map((item) => item.id)]);
    waiting.push(...items.filter((item) => !known.has(item.id)));
    isWithColleagues = Boolean(withColleagues) && !preparing && !items.length;
    isExhausted = !withColleagues && !preparing && !items.length;
    if (items.length) pause = 0;
    if (isWithColleagues) pause = 4 * POLL_MS;
    show();
  } catch (error) {
    report(error.message);
    pause = 4 * POLL_MS;
  }
  setTimeout(() => {
    isFetching = false;
    fetchMore();
  }, pause);
}

async function show() {
  const [item] = waiting;
  byId("undo").disabled = !answered.length;
  waiting.slice(0, item?.video ? CLIPS_AHEAD : undefined).forEach(load);
  if (item && item === shown) return;
  shown = null;
  const media = item && (await load(item).catch(() => null));
  if (item !== waiting[0] || (item && item === shown)) return;
  if (item && !media) {
    report("Something could not be loaded, and was passed over. Reload the page to try again.");
    broken.push(waiting.shift());
    fetchMore();
    return show();
  }
  draw(item, media);
  shown = item;
}

function draw(item, media) {
  byId("shown").replaceChildren(...(item ? [item.video ? media : framed(media, item.box)] : []));
  byId("shown").hidden = !item;
  byId("shown").dataset.item = item?.id ?? "";
  byId("preparing").hidden = Boolean(item) || isExhausted || isWithColleagues || broken.length >= MOST_BROKEN;
  byId("with-colleagues").hidden = Boolean(item) || !isWithColleagues;
  byId("finished").hidden = Boolean(item) || !isExhausted || broken.length > 0;
  choices.forEach((button) => (button.disabled = !item));
  if (byId("patch")) enlarge(byId("patch"), media, item?.box);
  if (item?.video) {
    byId("caption").textContent = item.caption;
    media.playbackRate = Number(byId("speed").value);
    if (!matchMedia("(prefers-reduced-motion)").matches) media.play().catch(() => {});
  }
}

function move(item, from, to) {
  if (!from.includes(item)) return;
  from.splice(from.indexOf(item), 1);
  to.unshift(item);
}

async function save(item, value, takeBack) {
  unsaved += 1;
  report("");
  show();
  try {
    await post(item.answer, { value });
  } catch (error) {
    takeBack();
    byId("last").textContent = "";
    report(`Not saved. ${error.message}`);
    show();
  }
  unsaved -= 1;
}

function answer(button) {
  const item = shown;
  if (!item) return;
  move(item, waiting, answered);
  byId("last").textContent = `Last: ${button.dataset.label}`;
  save(item, button.value, () => move(item, answered, waiting));
  if (answered[1]) unload(answered[1]);
  if (button.value === "identifying") {
    // Its other patches go too. They come back with the next fetch if this is undone.
    const others = waiting.filter((other) => other.picture === item.picture);
    others.forEach((other) => move(other, waiting, []));
    show();
  }
  fetchMore();
}

function undo() {
  const [item] = answered;
  if (!item) return;
  move(item, answered, waiting);
  byId("last").textContent = "Taken back";
  isExhausted = false;
  save(item, "", () => move(item, waiting, answered));
  fetchMore();
}

/** The second half of a double click, or of a key that bounces, would meet an item not yet seen. */
function onPress(button, act) {
  button.addEventListener("click", ({ detail, timeStamp }) => {
    const isRepeat = button === lastPress.button && timeStamp - lastPress.timeStamp < DOUBLE_PRESS_MS;
    if (detail > 1 || isRepeat) return;
    lastPress = { button, timeStamp };
    act(button);
  });
}

choices.forEach((button) => onPress(button, answer));
onPress(byId("undo"), undo);
byId("speed")?.addEventListener("change", ({ target }) => {
  const video = bench.querySelector("video");
  if (video) video.playbackRate = Number(target.value);
});
document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const isModified = event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z");
  if (event.repeat || isModified || !byId("keys").checked) return;
  const button = [...choices, byId("undo")].find((b) => b.getAttribute("aria-keyshortcuts") === key);
  if (!button) return;
  event.preventDefault(); // or a digit would also choose a speed
  button.click();
});
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
fetchMore();
