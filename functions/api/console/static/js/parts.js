// Parts of a page that load, fail and reload by themselves.

import { toast } from "./overlays.js";
import { all, on, root, say } from "./page.js";

const askedAt = new WeakMap();
const refresh = (part) => part.dispatchEvent(new Event("refresh"));

function inUse(part) {
  const typing = part.querySelector(":is(textarea, select, input:not([type=checkbox])):focus");
  const selection = getSelection();
  const reading = !selection.isCollapsed && part.contains(selection.anchorNode);
  return typing || reading || part.querySelector(":popover-open");
}

// A part that shows work under way is asked soon after a change, then less and less often.
let stirredAt = Date.now();
for (const type of ["changed", "lapsed"]) document.addEventListener(type, () => (stirredAt = Date.now()));

function secondsBetween(part) {
  const usual = part.dataset.every - 1;
  if (!part.querySelector("[data-busy]")) return usual;
  return Math.min(usual, 1 + (Date.now() - stirredAt) / 2000);
}

function refreshStale(anyAge) {
  if (document.hidden) return;
  for (const part of all("[data-every]:not([data-every='0'], .htmx-request)")) {
    if (!askedAt.has(part)) askedAt.set(part, Date.now());
    const age = (Date.now() - askedAt.get(part)) / 1000;
    if (age >= (anyAge ? 1 : secondsBetween(part)) && !inUse(part)) refresh(part);
  }
}

setInterval(refreshStale, 1000);
addEventListener("focus", () => refreshStale(true));
document.addEventListener("visibilitychange", () => refreshStale(true));
on("lapsed", "[data-part]", (part) => inUse(part) || refresh(part));
on("click", "[data-retries]", (button) => refresh(button.closest("[data-part]")));

document.addEventListener("htmx:configRequest", ({ detail }) => {
  detail.headers["X-CSRF-Token"] = root.dataset.csrf;
  if (detail.target.matches("[data-part]")) detail.headers["X-Part"] = "true";
  askedAt.set(detail.target, Date.now());
});

// Drawing the same thing again would have a screen reader say it again.
const drawn = new WeakMap();
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (!detail.target.matches("[data-part][role=status]")) return;
  if (drawn.get(detail.target) === detail.serverResponse) detail.shouldSwap = false;
  drawn.set(detail.target, detail.serverResponse);
});

for (const type of ["htmx:sendError", "htmx:responseError", "htmx:timeout"]) {
  document.addEventListener(type, ({ detail }) => {
    if (detail.target.matches("[data-part]") && detail.requestConfig.verb === "get") {
      drawn.delete(detail.target);
      detail.target.replaceChildren(document.getElementById("failed").content.cloneNode(true));
    } else if (!detail.elt.matches("[data-every]")) {
      toast(say("offline"));
    }
  });
}
