// Dialogs, menus and toasts.

import { all, on, whenDrawn } from "./page.js";

const GAP = 6;
const TOAST_MS = 7000;
const MOST_TOASTS = 3;
const dialog = document.getElementById("dialog");
const toasts = document.getElementById("toasts");

export function toast(text) {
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
