import "./unsaved.js";

// By itself htmx is silent when a request fails, and would swap the sign-in page into this one.
const say = (text) => (document.getElementById("trouble").textContent = text);

document.addEventListener("htmx:beforeSwap", (event) => {
  const { status, responseURL } = event.detail.xhr;
  if (status === 401 || new URL(responseURL).pathname === document.body.dataset.signIn) {
    event.preventDefault();
    location.reload();
  } else if (status === 403) {
    say("That was refused. Reload the page, and try again.");
  } else if (status >= 500) {
    say("The server could not do that. The cause is in its log.");
  } else {
    say("");
  }
});
document.addEventListener("htmx:sendError", () => say("The server does not answer."));
