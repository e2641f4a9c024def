const text = document.getElementById("report-text");
const status = document.getElementById("copied");

async function copy() {
  try {
    await navigator.clipboard.writeText(text.textContent);
    return true;
  } catch {
    // Browsers offer the clipboard only over HTTPS, and many portals lie inside a network without it.
    getSelection().selectAllChildren(text);
    return document.execCommand("copy");
  }
}

document.getElementById("copy-report-text").addEventListener("click", async () => {
  status.textContent = "";
  status.textContent = (await copy()) ? "Copied." : "Selected. Press Ctrl+C to copy it.";
});
