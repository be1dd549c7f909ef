"use strict";
// Every page works without this. It refreshes what the server has rendered, and submits a form only once.
let typed = false;
document.addEventListener("input", () => (typed = true));
document.addEventListener("submit", (event) => {
  if (event.target.dataset.sent) event.preventDefault();
  event.target.dataset.sent = typed = true;
});
addEventListener("pageshow", () => document.querySelectorAll("form").forEach((form) => delete form.dataset.sent));

const shown = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part.id, part.innerHTML]));

function replace(part, fresh) {
  const inUse = part.contains(document.activeElement) || (typed && part.querySelector("input:not([type=hidden]), select"));
  if (!fresh || fresh.innerHTML === shown.get(part.id) || (inUse && document.activeElement.tagName !== "SUMMARY")) return;
  const open = [...part.querySelectorAll("details")].map((details) => details.open);
  shown.set(part.id, fresh.innerHTML);
  part.replaceChildren(...fresh.childNodes);
  part.querySelectorAll("details").forEach((details, n) => (details.open = open[n] ?? details.open));
}

async function refresh() {
  try {
    if (document.hidden) return;
    const address = document.body.dataset.onward ?? location.href;
    const answer = await fetch(address, { headers: { "X-Refresh": "1" }, redirect: "manual" });
    // To the report that is now ready, or to the login.
    if (answer.type === "opaqueredirect") return location.replace(address.split("#")[0]);
    const fresh = new DOMParser().parseFromString(await answer.text(), "text/html");
    if (!answer.ok) return;
    for (const id of shown.keys()) replace(document.getElementById(id), fresh.getElementById(id));
    document.body.dataset.seconds = fresh.body.dataset.seconds ?? document.body.dataset.seconds;
  } catch {
    // The server may be restarting.
  } finally {
    setTimeout(refresh, 1000 * document.body.dataset.seconds);
  }
}

if (document.body.dataset.seconds) setTimeout(refresh, 1000 * document.body.dataset.seconds);
