// A key presses the control that names it: `data-key` on the page, `data-row-key` in the focused row.

import { all } from "./page.js";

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
