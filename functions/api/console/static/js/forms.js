// What forms do before they are sent.

import { all, on, say, whenDrawn } from "./page.js";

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

const wrong = document.querySelector("main [aria-invalid]");
wrong?.closest("details")?.setAttribute("open", "");
wrong?.focus();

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
