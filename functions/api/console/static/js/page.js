// What every page needs. A page may have one module more, and no other: each file takes an
// invocation, and a new AWS account runs only ten at once.

// What the server tells every script, and the little that the browser remembers.

const root = document.documentElement;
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
function remember(name, value) {
  const pair = `${root.dataset.cookies}${name}=${encodeURIComponent(value)}`;
  const known = () => document.cookie.split("; ").includes(pair);
  if (known()) return false;
  document.cookie = `${pair}; ${root.dataset.cookieScope}; Max-Age=31536000`;
  return known();
}

// On one machine, a change needs a key that signing in hands over, and that only this port can read.
const [, handedKey] = (root.dataset.handed || location.hash).match(/#origin-key=(\w+)$/) ?? [];
if (handedKey) {
  if (root.dataset.keyStart && handedKey.startsWith(root.dataset.keyStart)) localStorage.originKey = handedKey;
  history.replaceState(null, "", location.pathname + location.search);
}
const originKey = () => (root.dataset.keyStart && localStorage.originKey) || "";
on("formdata", "form[method=post]", (_, { formData }) => formData.set("origin_key", originKey()));
// If the browser has dropped the key, it is better to sign in again now than after filling in a form.
if (!originKey().startsWith(root.dataset.keyStart)) document.getElementById("sign-out")?.requestSubmit();

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (remember("zone", zone) && zone !== root.dataset.zone) location.reload();
if (root.dataset.guild) remember("guild", root.dataset.guild);

on("click", "[data-flips-theme]", () => {
  const dark = matchMedia("(prefers-color-scheme: dark)").matches;
  const shown = root.dataset.theme || (dark ? "dark" : "light");
  root.dataset.theme = shown === "dark" ? "light" : "dark";
  remember("theme", root.dataset.theme);
});

// Dialogs, menus and toasts.

const GAP = 6;
const TOAST_MS = 7000;
const MOST_TOASTS = 3;
const dialog = document.getElementById("dialog");
const toasts = document.getElementById("toasts");

function toast(text) {
  const made = document.getElementById("toast").content.firstElementChild.cloneNode(true);
  made.querySelector("p span").textContent = text;
  toasts.append(made);
  tendToasts();
}

function tendToasts() {
  all(".toast", toasts).slice(0, -MOST_TOASTS).forEach((old) => old.remove());
  for (const shown of all(".toast:not([data-tended])", toasts)) {
    shown.dataset.tended = "";
    // A modal dialog covers everything else, so what is wrong is said inside it.
    if (dialog.open) dialog.querySelector(".dialog-body").prepend(shown);
    else fadeLater(shown);
  }
}

function fadeLater(shown) {
  const leave = () => (shown.matches(":hover, :focus-within") ? fadeLater(shown) : shown.remove());
  setTimeout(leave, shown.matches(".bad") ? 2 * TOAST_MS : TOAST_MS);
}

const anchors = new WeakMap();

export function place(popover, anchor = anchors.get(popover)) {
  anchors.set(popover, anchor);
  const [box, { offsetWidth, offsetHeight }] = [anchor.getBoundingClientRect(), popover];
  const left = popover.dataset.align === "start" ? box.left : box.right - offsetWidth;
  const fits = box.bottom + GAP + offsetHeight < innerHeight;
  popover.style.left = `${Math.max(GAP, Math.min(left, innerWidth - offsetWidth - GAP))}px`;
  popover.style.top = `${Math.max(GAP, fits ? box.bottom + GAP : box.top - GAP - offsetHeight)}px`;
}

const placeOpen = () => all(".menu:popover-open").forEach((menu) => place(menu));
on("click", "[popovertarget]", (button) => {
  anchors.set(button.popoverTargetElement, button);
  requestAnimationFrame(placeOpen);
});
addEventListener("scroll", placeOpen, true);
on("htmx:afterSwap", ".menu", placeOpen);
on("htmx:confirm", "[data-fetches-menu]", (button, event) => {
  if (button.popoverTargetElement.firstElementChild) event.preventDefault();
});
on("click", ".menu :is(a, button):not([aria-disabled])", (item) => item.closest(".menu").hidePopover());

document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target !== dialog || !dialog.firstElementChild) return;
  if (!dialog.open) dialog.showModal();
  (dialog.querySelector("[aria-invalid]") ?? dialog.querySelector("[autofocus]"))?.focus();
});
document.addEventListener("changed", () => dialog.close());
whenDrawn(tendToasts);

on("click", "[data-opens]", (button) => document.getElementById(button.dataset.opens).showModal());
on("click", "[data-closes]", (button) => button.closest("dialog").close());
on("mousedown", "dialog", (shown, event) => event.target === shown && !shown.querySelector("form[hx-post], [data-stays]") && shown.close());
on("click", "[data-removes]", (button) => button.closest(button.dataset.removes).remove());
on("click", "[aria-disabled][title]", (control) => control.closest(":popover-open") || toast(control.title));
on("click", "[data-expands]", (button) => (button.ariaExpanded = button.ariaExpanded !== "true"));

// Parts of a page that load, fail and reload by themselves.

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
  const usual = (part.querySelector("[data-pace]")?.dataset.pace ?? part.dataset.every) - 1;
  if (usual < 0) return Infinity;
  if (!part.querySelector("[data-busy]")) return usual;
  return Math.min(usual, 1 + (Date.now() - stirredAt) / 2000);
}

function refreshStale(anyAge) {
  if (document.hidden) return;
  for (const part of all("[data-every]:not(.htmx-request)")) {
    if (!askedAt.has(part)) askedAt.set(part, Date.now());
    const [age, wait] = [(Date.now() - askedAt.get(part)) / 1000, secondsBetween(part)];
    if (wait < Infinity && age >= (anyAge ? 1 : wait) && !inUse(part)) refresh(part);
  }
}

setInterval(refreshStale, 1000);
addEventListener("focus", () => refreshStale(true));
document.addEventListener("visibilitychange", () => refreshStale(true));
on("lapsed", "[data-part]", (part) => inUse(part) || refresh(part));
on("click", "[data-retries]", (button) => refresh(button.closest("[data-part]")));

document.addEventListener("htmx:configRequest", ({ detail }) => {
  detail.headers["X-CSRF-Token"] = root.dataset.csrf;
  detail.headers["X-Origin-Key"] = originKey();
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

// Keeps times current, by the server's clock. Which instant comes next is never worked out here.

const UNITS = [["days", 86400], ["hours", 3600], ["minutes", 60], ["seconds", 1]];
const SETTLING_MS = 1500;
const skew = Date.parse(root.dataset.now) - Date.now();

function span(seconds, parts = 2) {
  let whole = Math.floor(Math.abs(seconds));
  const first = whole ? UNITS.findIndex(([, size]) => whole >= size) : UNITS.length - 1;
  const words = UNITS.slice(first, first + parts).map(([unit, size]) => {
    const n = Math.floor(whole / size);
    whole %= size;
    return say(unit, { n });
  });
  return words.join(" ");
}

function inWords(style, ahead) {
  if (style === "left") return say("left", { span: span(Math.max(0, ahead)) });
  if (ahead >= 1) return say("ahead", { span: span(ahead) });
  if (style === "countdown") return say("due");
  return ahead <= -60 ? say("ago", { span: span(ahead, 1) }) : say("just_now");
}

function tick() {
  const lapsed = new Set();
  for (const time of all("time[data-live]")) {
    const ahead = (Date.parse(time.dateTime) - Date.now() - skew) / 1000;
    const text = inWords(time.dataset.live, ahead);
    if (text === time.textContent) continue;
    time.textContent = text;
    if (ahead < 1 && time.dataset.live !== "ago") lapsed.add(time.closest("[data-part]"));
  }
  for (const part of lapsed) {
    setTimeout(() => part?.dispatchEvent(new Event("lapsed", { bubbles: true })), SETTLING_MS);
  }
}

setInterval(() => document.hidden || tick(), 1000);

// What forms do before they are sent.

const COPIED_MS = 1500;

function showChosen() {
  for (const element of all("form [data-when]")) {
    const [name, values] = element.dataset.when.split("=");
    const chosen = new FormData(element.closest("form")).get(name) ?? "";
    element.hidden = !values.split(" ").includes(chosen);
  }
}

function requireWord() {
  for (const input of all("[data-must-be]")) {
    const submit = input.form.querySelector("button:not([type])");
    if (submit) submit.disabled = input.value.trim() !== input.dataset.mustBe;
  }
}

whenDrawn(() => {
  showChosen();
  requireWord();
  for (const list of all("datalist[data-zones]:empty")) {
    list.append(...["UTC", ...Intl.supportedValuesOf("timeZone")].map((zone) => new Option(zone)));
  }
});
document.addEventListener("change", showChosen);
on("input", "[data-must-be]", requireWord);

for (const folded of all("main details:has(.error)")) folded.open = true;
document.querySelector("main :is([aria-invalid], fieldset:has(.error) input)")?.focus();

on("input", "form[data-guarded]", (form) => (form.dataset.guarded = "changed"));
on("submit", "form[data-guarded]", (form) => (form.dataset.guarded = ""));
on("click", "[data-discards]", (link, event) => {
  const form = document.querySelector("form[data-guarded=changed]");
  if (form && !confirm(say("discard"))) event.preventDefault();
  else if (form) form.dataset.guarded = "";
});
addEventListener("beforeunload", (event) => {
  if (document.querySelector("form[data-guarded=changed]")) event.preventDefault();
});

on("click", "[data-copies]", async (button) => {
  const code = button.closest(".code").querySelector("code");
  // The clipboard is only there over HTTPS and on loopback.
  if (!navigator.clipboard) return getSelection().selectAllChildren(code);
  await navigator.clipboard.writeText(code.textContent);
  const label = button.querySelector("span");
  button.dataset.copies ||= label.textContent;
  label.textContent = say("copied");
  setTimeout(() => (label.textContent = button.dataset.copies), COPIED_MS);
});

// A key presses the control that names it: `data-key` on the page, `data-row-key` in the focused row.

const TYPING = "textarea, select, input:not([type=checkbox], [type=radio])";

function step(items, from, key) {
  const at = items.indexOf(from) + (key === "ArrowDown" ? 1 : -1);
  const next = items[Math.max(0, Math.min(at, items.length - 1))];
  next?.focus();
  return next;
}

function press(control) {
  if (control?.matches(TYPING)) control.focus();
  else control?.click();
  return control;
}

function escape(target) {
  if (!target.matches("[type=search]")) return press(document.querySelector('[data-key="Escape"]'));
  if (!target.value) target.blur();
  target.value = "";
  return target.dispatchEvent(new Event("input", { bubbles: true }));
}

function handle({ key, target, ctrlKey, metaKey, altKey, repeat }) {
  const vertical = key === "ArrowDown" || key === "ArrowUp";
  if (key === "Enter" && (ctrlKey || metaKey)) {
    return press(target.closest("form")?.querySelector("button:not([type])"));
  }
  if (ctrlKey || metaKey || altKey || document.querySelector("dialog[open]")) return false;
  const menu = document.querySelector(".menu:popover-open");
  if (menu && vertical) return step(all("a, button", menu), target, key);
  if (key === "Escape") return !menu && escape(target);
  if (target.matches(`${TYPING}, [type=radio]`)) return false;
  const row = target.closest("[data-row]");
  if (vertical) return step(all("[data-row]"), row, key);
  if (repeat || (key === "Enter" && target !== row)) return false;
  const name = CSS.escape(key.length === 1 ? key.toLowerCase() : key);
  return press(row?.querySelector(`[data-row-key="${name}"]`) ?? document.querySelector(`[data-key="${name}"]`));
}

document.addEventListener("keydown", (event) => {
  if (event.key && !event.isComposing && handle(event)) event.preventDefault();
});
