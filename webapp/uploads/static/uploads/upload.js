import { Refusal, Transfer, isDicom } from "./transfer.js";

const INCOMPLETE = "Part of the procedure is missing. Its result shows a gap until the rest is uploaded.";

const byId = (id) => document.getElementById(id);
const form = byId("upload");
const byName = new Intl.Collator("en", { numeric: true }).compare;
const say = (text) => (byId("outcome").textContent = text);
const announceUploads = () => htmx.trigger(document.body, "uploaded");
const megabytes = (bytes) => (bytes / 2 ** 20).toLocaleString("en", { maximumFractionDigits: 1 });

let waiting = [];
let videos = 0;
let batch = "";
let running = null;

function show(item, note, isRefused = false) {
  item.row.classList.toggle("refused", isRefused);
  item.row.querySelector(".note").textContent = note;
  item.row.querySelector("progress").value = item.transfer.received / (item.transfer.file.size || 1);
}

async function itemFor(file) {
  const row = byId("transfer").content.firstElementChild.cloneNode(true);
  row.querySelector(".name").textContent = file.name;
  row.querySelector("progress").ariaLabel = file.name;
  const transfer = new Transfer(file, Number(form.dataset.partSize));
  const item = { row, transfer, isPlain: !(await isDicom(file).catch(() => true)) };
  show(item, `${item.isPlain ? "Plain video" : "DICOM"}, ${megabytes(file.size)} MB`);
  return item;
}

async function choose() {
  for (const item of waiting) item.transfer.discard();
  const files = [...byId("files").files].sort((a, b) => byName(a.name, b.name));
  waiting = await Promise.all(files.map(itemFor));
  const plain = waiting.filter((item) => item.isPlain);
  for (const [index, item] of plain.entries()) item.number = index + 1;
  const sizes = plain.map((item) => item.transfer.file.size);
  videos = sizes.length;
  // The same files give the same key, so that sending them again completes the study and starts no other.
  batch = videos > 1 ? `${videos}-${sizes.reduce((a, b) => a + b)}` : "";
  byId("transfers").replaceChildren(...waiting.map((item) => item.row));
  byId("video").hidden = !videos;
  byId("video-note").textContent =
    videos > 1
      ? `These ${videos} videos are taken as one procedure of one patient, in the order below.`
      : "A plain video does not say whose it is.";
  say("");
}

function fieldsFor(item) {
  if (!item.isPlain) return new URLSearchParams();
  const fields = Object.fromEntries(new FormData(form));
  // The browser gives a date such as 31 November as an empty one.
  for (const input of form.querySelectorAll("[type=date]")) {
    if (input.name in fields && input.validity.badInput) fields[input.name] = "impossible";
  }
  return new URLSearchParams({ ...fields, plain: "1", batch, number: item.number, count: videos });
}

function showErrors(errors) {
  for (const note of form.querySelectorAll(".errorlist")) {
    const input = note.previousElementSibling;
    note.textContent = errors[input.name]?.join(" ") ?? "";
    input.ariaInvalid = input.name in errors;
    input.setAttribute("aria-describedby", note.id);
  }
}

async function send(item, fields, signal) {
  const { transfer } = item;
  await transfer.begin(form.action, fields, signal);
  await transfer.send(
    signal,
    () => show(item, `${megabytes(transfer.received)} of ${megabytes(transfer.file.size)} MB`),
    () => show(item, "The connection broke. Trying again…"),
  );
  item.row.remove();
  waiting = waiting.filter((other) => other !== item);
}

// Gives the words that sum it up. A file that is refused does not hold up the others.
async function sendAll(jobs, signal) {
  for (const [item, fields] of jobs) {
    try {
      await send(item, fields, signal);
    } catch (error) {
      if (error.fields) showErrors(error.fields);
      if (signal.aborted || error.isFinal) await item.transfer.discard();
      const cause = error instanceof Refusal ? error.message : "The server does not answer.";
      if (signal.aborted) show(item, "Cancelled");
      else if (!error.fields) show(item, cause, true);
      if (signal.aborted) return "Cancelled.";
      if (error.fields || !error.isFinal) return cause;
    } finally {
      announceUploads();
    }
  }
  const sent = jobs.length - waiting.length;
  return `${sent} of ${jobs.length} ${jobs.length > 1 ? "files" : "file"} uploaded.`;
}

function setRunning(controller) {
  running = controller;
  byId("entry").disabled = byId("start").hidden = Boolean(running);
  byId("cancel").hidden = !running;
  (form.querySelector("[aria-invalid=true]") ?? byId(running ? "cancel" : "start")).focus();
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (running) return;
  if (!waiting.length) return say("Choose a file first.");
  const jobs = waiting.map((item) => [item, fieldsFor(item)]);
  showErrors({});
  say("Uploading. Keep this page open.");
  setRunning(new AbortController());
  const outcome = await sendAll(jobs, running.signal);
  const unsent = waiting.filter((item) => item.isPlain).length;
  say(unsent && unsent < videos ? `${outcome} ${INCOMPLETE}` : outcome);
  if (!waiting.length) {
    form.reset(); // the next video must not inherit this patient
    byId("patients").replaceChildren();
    byId("video").hidden = true;
  }
  setRunning(null);
});

byId("files").addEventListener("change", choose);
byId("cancel").addEventListener("click", () => running.abort());
byId("finder").addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
addEventListener("beforeunload", (event) => running && event.preventDefault());

for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("drop").classList.toggle("over", name === "dragover");
    if (name === "drop" && !running) {
      byId("files").files = event.dataTransfer.files;
      choose();
    }
  });
}
