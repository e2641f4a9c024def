// Keep the list current: often while a study is on its way, seldom otherwise.
const results = () => document.getElementById("results");
const rowIds = (list) => Array.from(list.querySelectorAll("tbody tr"), (row) => row.id).join();

function showCount() {
  const count = document.getElementById("count");
  if (count.textContent !== results().dataset.count) count.textContent = results().dataset.count;
}

// Rows that have not changed stay, and with them the focus and any selected text.
function update(shown, fresh) {
  const focused = document.activeElement;
  if (rowIds(shown) === rowIds(fresh) && shown.dataset.count === fresh.dataset.count) {
    shown.toggleAttribute("data-changing", "changing" in fresh.dataset);
    for (const row of fresh.querySelectorAll("tbody tr")) {
      const old = document.getElementById(row.id);
      if (old.textContent !== row.textContent) old.replaceWith(row);
    }
  } else {
    shown.replaceWith(fresh);
    htmx.process(fresh);
    showCount();
  }
  if (!focused.isConnected) document.getElementById(focused.id)?.focus({ preventScroll: true });
}

async function refresh() {
  const shown = results();
  const headers = { "X-Background": "1", "X-Receipt": shown.dataset.receipt };
  const response = await fetch(location.href, { headers });
  if (response.redirected || [401, 403].includes(response.status)) return location.reload();
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.getElementById("results");
  // A search has replaced the list meanwhile, or will, and then needs its target in place.
  const isOvertaken = !shown.isConnected || document.querySelector("#filters.htmx-request");
  if (fresh && !isOvertaken) update(shown, fresh);
}

function schedule() {
  setTimeout(async () => {
    // While the server restarts, the list stays as it is.
    if (!document.hidden) await refresh().catch(() => {});
    schedule();
  }, "changing" in results().dataset ? 2000 : 5000);
}

// Down leads from the search into the list, and the arrows move along it.
function onArrow(event) {
  const stops = [document.getElementById("id_text"), ...results().querySelectorAll("tbody th a")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const position = stops.indexOf(event.target);
  if (step && position >= 0 && stops[position + step]) {
    event.preventDefault();
    stops[position + step].focus();
  }
}

document.addEventListener("keydown", onArrow);
document.addEventListener("htmx:afterSettle", showCount);
schedule();
