// What the server tells every script, and the little that the browser remembers.

export const root = document.documentElement;
const words = JSON.parse(root.dataset.words);

export function say(key, values = {}) {
  return words[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

export function on(type, selector, handle, options) {
  const listener = (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  };
  document.addEventListener(type, listener, options);
}

// Calls `prepare` now, and whenever htmx has changed the page.
export function whenDrawn(prepare) {
  prepare();
  document.addEventListener("htmx:afterSettle", prepare);
}

export function all(selector, within = document) {
  return [...within.querySelectorAll(selector)];
}

// Returns whether that changed anything.
export function remember(name, value) {
  const pair = `${root.dataset.cookies}${name}=${encodeURIComponent(value)}`;
  const known = () => document.cookie.split("; ").includes(pair);
  if (known()) return false;
  const secure = root.dataset.cookies.startsWith("__Host-") ? "; Secure" : "";
  document.cookie = `${pair}; Path=/; Max-Age=31536000; SameSite=Lax${secure}`;
  return known();
}

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (remember("zone", zone) && zone !== root.dataset.zone) location.reload();
if (root.dataset.guild) remember("guild", root.dataset.guild);

on("click", "[data-flips-theme]", () => {
  const dark = matchMedia("(prefers-color-scheme: dark)").matches;
  const shown = root.dataset.theme || (dark ? "dark" : "light");
  root.dataset.theme = shown === "dark" ? "light" : "dark";
  remember("theme", root.dataset.theme);
});
