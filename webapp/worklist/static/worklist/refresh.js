// Keep the study list current: often while a study is on its way, seldom otherwise.
const live = () => document.getElementById("live");
let shown = live().outerHTML;

async function refresh() {
  const response = await fetch(location.href);
  if (response.redirected) return location.reload(); // the session has ended
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.getElementById("live");
  if (!fresh || fresh.outerHTML === shown) return;
  const focused = document.activeElement.id;
  shown = fresh.outerHTML;
  live().replaceWith(fresh);
  document.getElementById(focused)?.focus({ preventScroll: true });
}

function schedule() {
  setTimeout(async () => {
    // While the server restarts, the list stays as it is.
    if (!document.hidden) await refresh().catch(() => {});
    schedule();
  }, "changing" in live().dataset ? 2000 : 10000);
}

schedule();
