// The card of a mark, shown on a press or when the pointer rests there.

import { place } from "./overlays.js";
import { on, whenDrawn } from "./page.js";

const MARK = "[popovertarget=mark-card]";
const REST_MS = 280;
let timer;

function show(mark) {
  const card = document.getElementById("mark-card");
  if (!mark.isConnected) return;
  card.replaceChildren(mark.nextElementSibling.content.cloneNode(true));
  htmx.process(card);
  if (!card.matches(":popover-open")) card.showPopover({ source: mark });
  place(card, mark);
}

function soon(act, event) {
  clearTimeout(timer);
  if (event.pointerType === "mouse") timer = setTimeout(act, REST_MS);
}

// On a narrow screen the week opens at today.
whenDrawn(() => {
  const today = document.querySelector(".week:not([data-scrolled]) th.today");
  if (!today) return;
  today.closest(".week").dataset.scrolled = "";
  today.closest(".scrolls").scrollLeft = today.offsetLeft - today.parentElement.cells[0].offsetWidth;
});

on("click", MARK, show);
on("pointerover", MARK, (mark, event) => soon(() => show(mark), event));
on("pointerover", "#mark-card", () => clearTimeout(timer));
on("pointerout", `${MARK}, #mark-card`, (_, event) => {
  soon(() => document.querySelector("#mark-card:popover-open")?.hidePopover(), event);
});
