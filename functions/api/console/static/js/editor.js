// Asks the server for a new preview whenever something that bears on it changes.

import { all, on } from "./page.js";

const BEARING = ".editor :is(.timing, .limits, [name=style], [name=agent_id], [name=deliver_to])";

on("input", BEARING, (changed) => {
  for (const stale of all(".error", changed)) stale.remove();
  for (const field of all("[aria-invalid]", changed)) field.removeAttribute("aria-invalid");
  document.getElementById("preview").dispatchEvent(new Event("retimed"));
});

on("click", "[data-fills]", (example) => {
  const field = example.form.elements[example.dataset.fills];
  field.value = example.textContent;
  field.focus();
  field.dispatchEvent(new Event("input", { bubbles: true }));
});
